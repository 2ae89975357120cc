"""Text in a request, trimmed and checked as a form's field would."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from oo_admin.text import no_nul

# What a person calls a thing that they make. If it is empty, the console names the thing.
Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(no_nul)]
MAX_NAME = 100
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME), AfterValidator(no_nul)
]
