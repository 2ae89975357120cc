"""Routes that take a table: a file in a multipart form, or rows in a JSON body."""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar

from django.core.files import File
from django.core.files.base import ContentFile
from django.http import HttpRequest
from pydantic import Field
from pydantic_core import from_json, to_json

from oo_admin.api.conventions import Refused
from oo_admin.documents import check_json, refuse_repeats
from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from oo_admin.tables.options import MAX_MEGABYTES, MAX_SHEET_NAME, DateOrder, DecimalMark, ReadOptions

# Beside the rows, which only the body's size limits.
_MOST_VALUES = 20_000
_EITHER = "Send a multipart form with a `file`, or a JSON object with `rows`."


class TableOptions(Record):
    """A route's own fields extend these."""

    decimal: DecimalMark | None = Field(default=None, description="For a file that leaves 1.234 open.")
    date_order: DateOrder | None = Field(default=None, description="For a file that leaves 01/02/2024 open.")
    sheet: str | None = Field(
        default=None,
        max_length=MAX_SHEET_NAME,
        pattern=r"^[^\x00]*$",
        description="Of a workbook. By default, the first with a table.",
    )

    def read_options(self) -> ReadOptions:
        return ReadOptions(self.decimal, self.date_order, self.sheet or None)


Options = TypeVar("Options", bound=TableOptions)


@dataclass(frozen=True)
class SentTable(Generic[Options]):
    """Rows are held as a file of JSON Lines, so that both go through the one table reader."""

    file: "File[Any]"
    field: str
    options: Options

    @property
    def content(self) -> IO[bytes]:
        assert self.file.file is not None
        return self.file.file

    def digest(self) -> str:
        """Of the content, for `keyed`."""
        digest = hashlib.sha256()
        for chunk in self.file.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    @contextmanager
    def at_fault(self) -> Iterator[None]:
        """Names the file, or the rows, in a refusal that names no field."""
        try:
            yield
        except InvalidInput as refusal:
            raise InvalidInput(
                {name or self.field: text for name, text in refusal.problems.items()}
            ) from None


def sent_table(request: HttpRequest, model: type[Options]) -> SentTable[Options]:
    if request.content_type == "multipart/form-data":
        return _from_form(request, model)
    fields = _object(request.body)
    rows = fields.pop("rows", None)
    if rows is None:
        raise InvalidInput({"rows": _EITHER})
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        raise InvalidInput({"rows": "Must list at least one row, each as an object from column to value."})
    lines = b"".join(to_json(row) + b"\n" for row in rows)
    return SentTable(ContentFile(lines, "rows.jsonl"), "rows", _checked(model, fields))


def _from_form(request: HttpRequest, model: type[Options]) -> SentTable[Options]:
    parts = [name for sent in (request.POST, request.FILES) for name, values in sent.lists() for _ in values]
    problems = {name: "Must be given only once." for name in set(parts) if parts.count(name) > 1}
    for name in set(parts) - {"file", "options"}:
        problems[name] = "There is no such part. Send `file`, and any other fields as JSON in `options`."
    if "file" not in request.FILES:
        problems["file"] = _EITHER
    if "options" in request.FILES:
        problems["options"] = "Must be sent as text, with no file name."
    if problems:
        raise InvalidInput(problems)
    fields = _object((request.POST.get("options") or "{}").encode(), "options")
    return SentTable(request.FILES.getlist("file")[0], "file", _checked(model, fields))


def _object(data: bytes, field: str = "") -> dict[str, Any]:
    data = data.removeprefix(BOM_UTF8)
    try:
        value = from_json(data)
    except ValueError as error:
        problem = f"`{field}` is not JSON: {error}." if field else f"The body is not JSON: {error}. {_EITHER}"
        raise Refused(400, problem, field) from None
    if not isinstance(value, dict):
        raise InvalidInput({field: "Must be a JSON object." if field else _EITHER})
    refuse_repeats(data.decode())
    return value


def _checked(model: type[Options], fields: dict[str, Any]) -> Options:
    check_json(to_json(fields).decode(), _MOST_VALUES)
    return model.checked(**fields)


def takes_table(model: type[TableOptions]) -> dict[str, Any]:
    """A route's `openapi_extra`. Ninja cannot describe a body that has two content types."""
    schema = model.model_json_schema()
    options = _inlined(schema, schema.pop("$defs", {}))
    rows = {"type": "array", "minItems": 1, "items": {"type": "object"}}
    file = {"type": "string", "format": "binary", "description": f"Up to {MAX_MEGABYTES} MB unpacked."}
    as_rows = options | {"properties": {"rows": rows, **options["properties"]}, "required": ["rows"]}
    as_form = {"type": "object", "properties": {"file": file, "options": options}, "required": ["file"]}
    content = {"multipart/form-data": {"schema": as_form}, "application/json": {"schema": as_rows}}
    return {"requestBody": {"required": True, "content": content}}


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    named = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    return {key: _inlined(value, definitions) for key, value in (named | schema).items() if key != "$ref"}
