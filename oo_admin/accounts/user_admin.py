"""Managing users in Django's admin."""

from typing import Any

from axes.utils import reset
from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from oo_admin import audit
from oo_admin.accounts.roles import ROLES, role_of, set_role
from oo_admin.pages.requests import user_of

_ACCESS = ("role", "is_staff", "is_superuser", "is_active")
_HELP = {
    "is_staff": "Needed to use the console at all.",
    "is_superuser": "May do everything, whatever the role, and manage users.",
    "is_active": "Untick it to shut someone out, however they log in. Their name stays on what they did.",
}


def _role_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        choices=[(role, role.title()) for role in ROLES],
        initial="viewer",
        widget=forms.RadioSelect,
        help_text="A viewer reads everything. An analyst also starts and cancels work. "
        "A maintainer may do all but manage users.",
    )


class AddUserForm(AdminUserCreationForm):
    role = _role_field()


class ChangeUserForm(UserChangeForm):  # type: ignore[type-arg]
    role = _role_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = role_of(self.instance)


class UserAdmin(auth_admin.UserAdmin):  # type: ignore[type-arg]
    add_form = AddUserForm
    form = ChangeUserForm
    add_fieldsets = (
        (None, {"fields": ("username", "email", "password1", "password2")}),
        ("Access", {"fields": ("role", "is_staff", "is_superuser")}),
    )
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        ("Access", {"fields": _ACCESS}),
        ("Dates", {"fields": ("last_login", "date_joined")}),
    )
    list_display = ("username", "email", "current_role", "is_staff", "is_active", "last_login")
    list_filter = ("groups", "is_superuser", "is_active")
    actions = ["unlock"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        people = super().get_queryset(request).exclude(username=audit.SYSTEM_USERNAME)
        return people.prefetch_related("groups")

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().changelist_view(request, {"title": "Users", **(extra_context or {})})

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        return super().get_form(*args, help_texts=_HELP, **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"is_staff": True}

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> tuple[str, ...]:
        # Nobody can shut themselves out, so a superuser always remains.
        own = ("is_staff", "is_superuser", "is_active") if obj == request.user else ()
        return ("last_login", "date_joined", *own)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Users are deactivated instead, which keeps their name on what they did."""
        return False

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        set_role(form.instance, form.cleaned_data["role"])

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Django names the fields that changed. For access, the new values matter too."""
        if not add and not set(form.changed_data) & set(_ACCESS):
            return super().construct_change_message(request, form, formsets, add)
        user = form.instance
        access = [
            self.current_role(user),
            "staff" if user.is_staff else "not staff",
            "active" if user.is_active else "deactivated",
        ]
        changed = ", ".join(str(form[name].label).lower() for name in form.changed_data)
        return f"{'Added as' if add else f'Changed {changed}. Now'} {', '.join(access)}."

    @admin.display(description="Role")
    def current_role(self, user: User) -> str:
        return "superuser" if user.is_superuser else role_of(user)

    @admin.action(description="Unlock after failed logins")
    def unlock(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            with transaction.atomic():
                if reset(username=user.username):
                    audit.record(user_of(request), user, audit.Action.CHANGED, "Cleared failed logins.")
        self.message_user(request, "Their failed logins are cleared.")
