"""Middleware that gives a page, not Django's blank answer, to someone who opens a button's address."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string

from oo_admin.middleware import JSON_PATHS, Handler


def explain_post_only(get_response: Handler) -> Handler:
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
