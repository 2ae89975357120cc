"""What the apps' API routes share: the shape of errors, strict queries, and paging."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field, ValidationInfo, model_validator

from oo_admin.errors import InvalidInput
from oo_admin.pages.stretches import stretch_of

Item = TypeVar("Item", bound=BaseModel)
Row = TypeVar("Row", bound=Model)
NextPage = Annotated[str | None, Field(description="The URL of the next page, or null on the last.")]


class Error(BaseModel):
    detail: str = Field(description="What is wrong, for a person to read.")
    fields: dict[str, str] = Field(
        description="A message for each field at fault, as in `personas.0.weight`."
    )


class Refused(Exception):
    """A sound request that cannot be met. Bad values raise `InvalidInput` instead."""

    def __init__(self, status: int, detail: str, field: str = "") -> None:
        super().__init__(detail)
        self.status = status
        self.error = Error(detail=detail, fields={field: detail} if field else {})


class QueryParameters(BaseModel):
    """A query string. A misspelt filter is refused, since ignoring it would answer another question."""

    # Parameters that start with one of these are left for the route to read and check.
    prefixes: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _only_what_is_known(cls, values: Any, info: ValidationInfo) -> Any:
        problems = {}
        for name, given in info.context["request"].GET.lists() if info.context else ():
            if name not in cls.model_fields and not name.startswith(cls.prefixes):
                problems[name] = f"There is no such parameter. Choose from {', '.join(cls.model_fields)}."
            elif len(given) > 1:
                problems[name] = "Must be given only once."
            elif "\x00" in given[0]:
                problems[name] = "Must not contain a NUL character."
        if problems:
            raise InvalidInput(problems)
        return values


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    count: int = Field(description="Over all pages.")
    next: NextPage


class LongPage(BaseModel, Generic[Item]):
    items: list[Item]
    count: int | None = Field(
        description="Over all pages. Null if that is beyond the next full thousand after this page."
    )
    next: NextPage


class Paging(QueryParameters):
    limit: int = Field(default=50, ge=1, le=200)
    offset: int = Field(default=0, ge=0, le=10**9)

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)

    def next_page(self, request: HttpRequest, count: int) -> str | None:
        return url_with(request, offset=self.rows.stop) if self.rows.stop < count else None

    def page(
        self, request: HttpRequest, rows: QuerySet[Row], show: Callable[[Row, HttpRequest], Item]
    ) -> HttpResponse:
        """A `Page` of the `rows`, which must be in order."""
        count, items = rows.count(), [show(row, request) for row in rows[self.rows]]
        return answer(Page(items=items, count=count, next=self.next_page(request, count)))


class LongPaging(Paging):
    """For lists that may have millions of rows."""

    def page(
        self, request: HttpRequest, rows: QuerySet[Row], show: Callable[[Row, HttpRequest], Item]
    ) -> HttpResponse:
        stretch = stretch_of(rows, self.rows.start, self.rows.stop)
        items, count = (
            [show(row, request) for row in stretch.rows],
            stretch.count if stretch.is_exact else None,
        )
        return answer(LongPage(items=items, count=count, next=self.next_page(request, stretch.count)))


def found(rows: QuerySet[Row], noun: str, id: object) -> Row:
    """The row that a path's `id` names."""
    if row := rows.filter(pk=id).first():
        return row
    raise Refused(404, f"There is no {noun} {id}.", "id")


def url_with(request: HttpRequest, **changes: object) -> str:
    """The request's URL, with these parameters replaced."""
    query = request.GET.copy()
    for name, value in changes.items():
        query[name] = str(value)
    return request.build_absolute_uri(f"?{query.urlencode()}")


def errors(*statuses: int) -> dict[int, Any]:
    """For a route's `response`: the errors that it documents, beside those that any route can give."""
    return dict.fromkeys(sorted({401, 422, *statuses}), Error)


def answer(body: BaseModel, status: int = 200, headers: Mapping[str, str] | None = None) -> HttpResponse:
    return HttpResponse(
        body.model_dump_json() + "\n", content_type="application/json", status=status, headers=headers
    )
