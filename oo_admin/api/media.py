"""Documenting a route that answers with a file."""

from typing import Any

from oo_admin.api.conventions import errors


def gives_file(media_types: list[str], *statuses: int) -> dict[str, Any]:
    """A route's options. `statuses` are its own errors, beside the 503 of too many downloads at once."""
    content: dict[str, Any] = {each.partition(";")[0]: {"schema": {}} for each in media_types}
    return {
        "response": {200: None} | errors(*statuses, 503),
        "openapi_extra": {"responses": {200: {"content": content}}},
    }
