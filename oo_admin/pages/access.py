"""Requiring a permission on a view. `oo_admin/accounts/roles.py` says which role has which."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def requires(permission: str) -> Callable[[View], View]:
    """A view's outermost decorator. Whoever lacks the permission gets a 403 that names the role."""

    def protect(view: View) -> View:
        @wraps(view)
        def protected(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.has_perm(permission):
                raise PermissionDenied(role_needed(permission))
            return view(request, *args, **kwargs)

        return cast(View, protected)

    return protect


def roles_with(permission: str) -> str:
    """As in "analyst or maintainer". Empty if only a superuser has it."""
    app, codename = permission.split(".")
    roles = Group.objects.filter(permissions__content_type__app_label=app, permissions__codename=codename)
    return " or ".join(roles.order_by("name").values_list("name", flat=True))


def role_needed(permission: str) -> str:
    """What to tell someone who lacks the permission."""
    if names := roles_with(permission):
        return f"This needs the {names} role, which a superuser can give you."
    return "Only a superuser may do this."
