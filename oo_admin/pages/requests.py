"""What views read from a request."""

import hashlib
import json
from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

ONCE_FIELD = "once"


def user_of(request: HttpRequest) -> User:
    """For views behind the login, which is all that are not marked otherwise."""
    return cast(User, request.user)


def next_url(request: HttpRequest) -> str:
    """The posted `next` if it is a path on this site, or else the home page."""
    url = request.POST.get("next", "")
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None) else "/"


def submission_key(request: HttpRequest) -> str:
    """The same for each post of one rendered form with the same values. Empty without `{% once %}`."""
    if not request.POST.get(ONCE_FIELD):
        return ""
    values = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    return hashlib.sha256(json.dumps([request.path, values]).encode()).hexdigest()
