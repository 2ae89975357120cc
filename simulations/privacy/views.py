"""Erasure in the console. The id travels in bodies alone, so that no proxy's log gets it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.serving.models import Decision, Trial, UserState
from policies.serving.wire import MAX_ID_LENGTH
from simulations.privacy.erasure import erase_user
from simulations.trials.models import Participant

_PERMISSION = "serving.delete_userstate"
_SALT = "erasure"


class UserForm(forms.Form):
    user_id = forms.CharField(
        label="User id",
        max_length=MAX_ID_LENGTH,
        strip=False,
        help_text="Exactly as your client sends it to /serve. Capitals and spaces count.",
    )


@requires(_PERMISSION)
@require_http_methods(["GET", "HEAD", "POST"])
def find(request: HttpRequest) -> HttpResponse:
    form = UserForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return _confirmation(request, form.cleaned_data["user_id"])
    return render(request, "privacy/find.html", {"form": form})


@requires(_PERMISSION)
@require_safe
def confirm(request: HttpRequest, pk: int, model: type[UserState] | type[Decision]) -> HttpResponse:
    user_ids: QuerySet[Any, Any] = model.objects.values_list("user_id", flat=True)
    return _confirmation(request, get_object_or_404(user_ids, pk=pk))


@requires(_PERMISSION)
@require_POST
def erase(request: HttpRequest) -> HttpResponse:
    try:
        user_id = signing.loads(request.POST.get("user", ""), salt=_SALT)
    except signing.BadSignature:
        raise BadRequest("The erasure was not confirmed.") from None
    erase_user(user_id, user_of(request))
    messages.success(request, "The user has been erased.")
    return redirect("serving:users")


def _confirmation(request: HttpRequest, user_id: str) -> HttpResponse:
    context = {
        "user_id": user_id,
        # A browser would change the line breaks in a plain field.
        "signed": signing.dumps(user_id, salt=_SALT),
        "n_states": UserState.objects.filter(user_id=user_id).count(),
        "n_decisions": Decision.objects.filter(user_id=user_id).count(),
        "n_trials": Participant.objects.filter(trial__in=Trial.objects.all(), user_id=user_id).count(),
    }
    return render(request, "privacy/erase.html", context)
