"""What holds for every request: a staff login, nothing from another origin, and readable errors."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve

from oo_admin.accounts.expired_login import ask_to_log_in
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
        return ask_to_log_in(request)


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


def straight_to_serving(get_response: Handler) -> Handler:
    """Spares /serve the middleware below, which is for people with sessions. Its routes check tokens."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/serve/"):
            return get_response(request)
        try:
            match = request.resolver_match = resolve(request.path_info)
        except Resolver404:
            return get_response(request)
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        return response

    return middleware


def explain_post_only(get_response: Handler) -> Handler:
    """Gives a page, not Django's blank answer, to someone who opens a button's address."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        is_page = request.method == "GET" and not f"{request.path}/".startswith(JSON_PATHS)
        if (
            response.status_code == HTTPStatus.METHOD_NOT_ALLOWED
            and is_page
            and isinstance(response, HttpResponse)
        ):
            response.content = render_to_string("405.html")
        return response

    return middleware
