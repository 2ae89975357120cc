"""The POST of a page that asks before it deletes."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from oo_admin.errors import InvalidInput
from oo_admin.pages.requests import user_of


def confirm_deletion(
    request: HttpRequest, subject: Model, remove: Callable[[UUID, User], None], list_name: str
) -> HttpResponse:
    """A refusal leads back to the page that asked, which says why."""
    try:
        remove(subject.pk, user_of(request))
    except InvalidInput:
        return redirect(request.path)
    messages.success(request, f"Deleted “{subject}”.")
    return redirect(list_name)
