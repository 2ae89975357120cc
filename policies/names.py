"""What a policy may be called. A name goes unescaped into URLs and onto command lines."""

import re

MAX_LENGTH = 60
# These are words in the paths of pages and of serving.
RESERVED = ("new", "active", "remote")

_NAME = re.compile(rf"[A-Za-z0-9][A-Za-z0-9._-]{{0,{MAX_LENGTH - 1}}}")


def name_problem(name: str) -> str | None:
    if not _NAME.fullmatch(name):
        return (
            f"Use 1 to {MAX_LENGTH} letters, digits, dots, dashes or underscores, "
            "and start with a letter or a digit."
        )
    if name.lower() in RESERVED:
        return f"'{name}' is a reserved word. Choose another name."
    return None
