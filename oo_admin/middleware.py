"""What holds for every request: a staff login, nothing from another origin, and JSON errors in the API."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from oo_admin.accounts.views import STAFF_ONLY
from oo_admin.api.error_handlers import as_json

# Plotly writes inline styles.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

# Where callers are programs.
JSON_PATHS = ("/api/", "/serve/")

Handler = Callable[[HttpRequest], HttpResponseBase]


class StaffRequiredMiddleware(LoginRequiredMiddleware):
    """Every view needs an active staff user, unless it is marked with `login_not_required`."""

    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: tuple[Any, ...],
        view_kwargs: dict[str, Any],
    ) -> HttpResponseBase | None:
        if not getattr(view_func, "login_required", True):
            return None
        if request.user.is_authenticated:
            if not (request.user.is_active and request.user.is_staff):
                raise PermissionDenied(STAFF_ONLY)
            return None
        if htmx := HtmxDetails(request):
            # htmx would follow a plain redirect and swap the login page into the one that is open.
            return HttpResponseClientRedirect(redirect_to_login(htmx.current_url_abs_path or "/").url)
        if request.method == "POST":
            # The login ends in a GET, which a button's address would refuse: go back to the button's page.
            return redirect_to_login(_referring_page(request))
        return redirect_to_login(request.get_full_path())


def _referring_page(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, {request.get_host()}):
        return "/"
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response

    return middleware


def json_errors(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        is_error_page = response.status_code >= 400 and response.get("Content-Type") != "application/json"
        return as_json(response) if is_error_page and f"{request.path}/".startswith(JSON_PATHS) else response

    return middleware
