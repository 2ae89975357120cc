"""Whatever goes wrong in an API, the answer is an `Error` as JSON."""

from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationErrorContext

from oo_admin.api.conventions import Error, Refused, answer
from oo_admin.documents import RepeatedKeys
from oo_admin.errors import ExplainedFailure, InvalidInput
from oo_admin.models import JustDeleted

_NOT_AN_OBJECT = "The body must be a JSON object, sent with a Content-Length."
_BY_STATUS = {
    404: "There is no such path. Paths have no closing slash, and a run's id is a UUID.",
    405: "This path does not take that method. The Allow header lists those that it takes.",
    500: "The server failed. Its log has the cause.",
}


def handle_errors(api: NinjaAPI) -> None:
    @api.exception_handler(Refused)
    def refused(request: HttpRequest, error: Refused) -> HttpResponse:
        return answer(error.error, error.status)

    @api.exception_handler(InvalidInput)
    def invalid(request: HttpRequest, error: InvalidInput) -> HttpResponse:
        fields = {field: text for field, text in error.problems.items() if field}
        return answer(Error(detail=str(error), fields=fields), 422)

    @api.exception_handler(ExplainedFailure)
    def failed(request: HttpRequest, error: ExplainedFailure) -> HttpResponse:
        return _plain(500, str(error))

    @api.exception_handler(JustDeleted)
    def deleted(request: HttpRequest, error: JustDeleted) -> HttpResponse:
        return refused(request, Refused(404, str(error), "id"))

    @api.exception_handler(PermissionDenied)
    def forbidden(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
        return _plain(403, str(error))

    @api.exception_handler(RequestDataTooBig)
    def too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
        return _plain(413, f"The body is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")

    @api.exception_handler(HttpError)
    def from_ninja(request: HttpRequest, error: HttpError) -> HttpResponse:
        # Only the parser's error has a cause.
        if isinstance(error.__cause__, RepeatedKeys):
            return invalid(request, error.__cause__)
        if isinstance(error.__cause__, InvalidInput):
            return _plain(413, str(error.__cause__))
        detail = f"The body is not JSON: {error.__cause__}." if error.__cause__ else str(error)
        response = _plain(error.status_code, detail)
        if error.status_code == 401:
            # Not Basic: a browser would ask for the token, and then send it with other sites' requests.
            response["WWW-Authenticate"] = 'Bearer realm="oO Admin"'
        return response


def as_json(response: HttpResponseBase) -> HttpResponse:
    """In place of an error page that Django made before or after the route."""
    replacement = _plain(
        response.status_code, _BY_STATUS.get(response.status_code, f"{response.reason_phrase}.")
    )
    if allowed := response.get("Allow"):
        replacement["Allow"] = allowed
    return replacement


def _plain(status: int, detail: str) -> HttpResponse:
    return answer(Error(detail=detail, fields={}), status)


def as_invalid_input(contexts: list[ValidationErrorContext[Any]]) -> InvalidInput:
    """Ninja's findings about a request, with each field named as the caller knows it."""
    problems = {}
    for context in contexts:
        found = InvalidInput.from_pydantic(context.pydantic_validation_error, context.model).problems
        source = context.model.__ninja_param_source__
        breaks_a_rule = any(
            each["type"] == "value_error" for each in context.pydantic_validation_error.errors()
        )
        for place, text in found.items():
            # In a body or a query string, the first part is the name of the route's argument.
            field = place.partition(".")[2] if source in ("body", "query") else place
            problems[field] = text if field or breaks_a_rule else _NOT_AN_OBJECT
    return InvalidInput(problems)
