"""Django's admin, for superusers only and behind the console's own login."""

from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator

from oo_admin.pages.access import View, requires
from oo_admin.pages.requests import user_of


class SuperuserSite(AdminSite):
    site_header = site_title = "oO Admin"
    index_title = "Administration"
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return super().has_permission(request) and user_of(request).is_superuser

    def admin_view(self, view: View, cacheable: bool = False) -> View:
        # Django would answer other staff with a login form, although they are logged in.
        return requires("auth.change_user")(super().admin_view(view, cacheable))

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
