"""A misspelt keyword is refused as any other bad argument is."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from oo_admin.errors import InvalidInput, did_you_mean

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def known_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    known = signature(function).parameters

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        if unknown := [name for name in keywords if name not in known]:
            raise InvalidInput(
                {name: f"There is no such argument.{did_you_mean(name, known)}" for name in unknown}
            )
        return function(*arguments, **keywords)

    return checked
