"""A form that met an expired login. It travels in the login page, so the server stores none of it."""

import re
from dataclasses import astuple, dataclass
from typing import Self
from urllib.parse import urlsplit

from django.core import signing
from django.forms.utils import pretty_name
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

# An alert's address may be a webhook's URL, which is a secret.
_SECRET_NAME = re.compile(r"(?!forget_).*(password|token|secret|credential)|address$")
_URL_WITH_CREDENTIAL = re.compile(r"\s*\w+://[^/\s]*@")
# Fields that nobody types.
_AUTOMATIC = {"once", "next"}


@dataclass(frozen=True)
class UnsentForm:
    action: str
    page: str
    values: list[tuple[str, str]]
    # The names of fields that were filled in, and have to be again.
    secrets: list[str]
    files: list[str]

    @classmethod
    def of(cls, request: HttpRequest) -> Self | None:
        """None where there is nothing to lose, or the post did not come from one of our pages."""
        if carried := cls.carried_by(request):
            return carried
        page = referring_page(request)
        posted = [(name, value) for name, values in request.POST.lists() for value in values]
        values = [(name, value) for name, value in posted if not _is_secret(name, value)]
        if not page or (not request.FILES and all(name in _AUTOMATIC for name, _ in values)):
            return None
        secrets = [name for name, value in posted if value and _is_secret(name, value)]
        secrets = [name for name in secrets if name != "csrfmiddlewaretoken"]
        return cls(request.get_full_path(), page, values, secrets, list(request.FILES))

    @classmethod
    def carried_by(cls, request: HttpRequest) -> Self | None:
        try:
            return cls(*signing.loads(request.POST.get("unsent", ""), salt=__name__))
        except signing.BadSignature:
            return None

    @property
    def labelled_secrets(self) -> list[tuple[str, str]]:
        return [
            (name, pretty_name(name).replace("url", "URL").replace("Url", "URL")) for name in self.secrets
        ]

    def pack(self) -> str:
        return signing.dumps(astuple(self), salt=__name__, compress=True)


def _is_secret(name: str, value: str) -> bool:
    if name == "ping_url":
        # Left alone, the field holds a stand-in for the stored URL, which has to come back.
        return "/" in value
    return bool(_SECRET_NAME.match(name) or _URL_WITH_CREDENTIAL.match(value))


def referring_page(request: HttpRequest) -> str:
    """Empty unless it is one of ours."""
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, {request.get_host()}):
        return ""
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()
