"""Logging in and changing one's password."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render

from oo_admin import audit
from oo_admin.accounts.unsent_form import UnsentForm

STAFF_ONLY = "This console is for staff. Ask a superuser to give your account staff status."


class StaffLoginForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "Wrong username or password."}

    def clean_username(self) -> str:
        # Django leaves the length to the browser, and a failed login is stored.
        username: str = self.cleaned_data["username"]
        if len(username) > (self.username_field.max_length or 0):
            raise self.get_invalid_login_error()
        return username

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if not user.is_staff:
            raise ValidationError(STAFF_ONLY, code="not_staff")


class LoginView(views.LoginView):
    form_class = StaffLoginForm
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        unsent = UnsentForm.carried_by(self.request)
        return super().get_context_data(**kwargs, sign_on=bool(settings.OO_OIDC), unsent=unsent)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        onward = super().form_valid(form)
        if unsent := UnsentForm.carried_by(self.request):
            return render(self.request, "accounts/send_again.html", {"unsent": unsent})
        return onward


class PasswordChangeView(SuccessMessageMixin, views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/password.html"
    success_url = "/"
    success_message = "Your password was changed."

    @transaction.atomic
    def form_valid(self, form: PasswordChangeForm) -> HttpResponse:
        audit.record(form.user, form.user, audit.Action.CHANGED, "Changed password.")
        return super().form_valid(form)
