"""A page that asks before it deletes."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from oo_admin.errors import InvalidInput
from oo_admin.pages.requests import user_of


def deletion_page(
    request: HttpRequest,
    subject: Model,
    remove: Callable[[UUID, User], None],
    then: str,
    template: str,
    obstacle: str | None,
    **context: object,
) -> HttpResponse:
    """`template` extends `delete.html`, and knows the subject by its model's verbose name.

    `then` is the name or the path of the page to go on to.
    A refusal leads back to the page that asked, where `obstacle` says why.
    """
    if request.method != "POST":
        noun = str(subject._meta.verbose_name)
        context |= {"subject": subject, noun: subject, "noun": noun, "obstacle": obstacle}
        return render(request, template, context)
    try:
        remove(subject.pk, user_of(request))
    except InvalidInput:
        return redirect(request.path)
    messages.success(request, f"Deleted “{subject}”.")
    return redirect(then)
