"""Logging in and changing one's password."""

from django.contrib.auth import views
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import ValidationError

STAFF_ONLY = "This console is for staff. Ask an administrator to give your account staff status."


class StaffLoginForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "Wrong username or password."}

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if not user.is_staff:
            raise ValidationError(STAFF_ONLY, code="not_staff")


class LoginView(views.LoginView):
    form_class = StaffLoginForm
    template_name = "accounts/login.html"


class PasswordChangeView(SuccessMessageMixin, views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/password.html"
    success_url = "/"
    success_message = "Your password was changed."
