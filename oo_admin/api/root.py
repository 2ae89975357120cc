"""The API: the apps' routers behind token authentication, and its reference page."""

from codecs import BOM_UTF8
from functools import cache
from typing import Any, NoReturn

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import ValidationErrorContext
from ninja.operation import Operation
from ninja.parser import Parser
from pydantic_core import from_json

from oo_admin.api.error_handlers import as_invalid_input, handle_errors
from oo_admin.documents import check_json, refuse_repeats
from oo_admin.tokens.auth import TokenAuth

ROOT = "/api/v1/"
# The largest body holds a scenario, whose file has the same limit.
MAX_VALUES = 20_000


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        # Unlike `json`, it bounds nesting and refuses half a surrogate pair, which no database would store.
        # NaN passes, so that validation can name its field.
        return from_json(request.body.removeprefix(BOM_UTF8))


class CountingParser(JsonParser):
    """For routes that name every bad value. Serving ignores unknown fields, and so takes any number."""

    def parse_body(self, request: HttpRequest) -> Any:
        body = super().parse_body(request)
        check_json(text := request.body.decode("utf-8-sig"), MAX_VALUES)
        # There, keys are names that the caller chose.
        refuse_repeats(text, under="features")
        return body


class TokenAPI(NinjaAPI):
    """Routes that take a token instead of the staff login, and answer every error in one shape."""

    def __init__(self, parser: type[JsonParser] = JsonParser, **options: Any) -> None:
        super().__init__(auth=TokenAuth(), parser=parser(), openapi_url=None, **options)
        handle_errors(self)

    def validation_error_from_error_contexts(
        self, error_contexts: list[ValidationErrorContext[Any]]
    ) -> NoReturn:
        raise as_invalid_input(error_contexts)

    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    @property
    def urls(self) -> tuple[list[Any], str, str]:
        patterns, app, namespace = super().urls
        # Ninja repeats a path for each of its methods, and adds a root that is always a 404.
        routes = {str(each.pattern): each for each in patterns if isinstance(each, URLPattern)}
        del routes[""]
        for route in routes.values():
            login_not_required(route.callback)
        return list(routes.values()), app, namespace


api = TokenAPI(title="oO Admin", version="1", urls_namespace="api", parser=CountingParser)
for router in settings.OO_API_ROUTERS:
    api.add_router("", router)

serve = TokenAPI(urls_namespace="serve")
serve.add_router("", settings.OO_SERVE_ROUTER)


@cache
def _document() -> dict[str, Any]:
    """Building it takes about half a second."""
    return api.get_openapi_schema(path_prefix=ROOT)


@api.get("/openapi.json", url_name="schema", include_in_schema=False)
def schema(request: HttpRequest) -> dict[str, Any]:
    return _document()


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api_reference.html", {"schema": schema(request)})
