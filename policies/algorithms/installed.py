"""Algorithms that other packages add. Nothing is looked up until one is asked for."""

import inspect
from functools import cache
from typing import TYPE_CHECKING

from oo_admin.errors import ExplainedFailure
from policies.algorithms.algorithm import FixedRule, Learner

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "oo_admin.algorithms"

Algorithm = type[Learner] | type[FixedRule]


class PluginError(ExplainedFailure):
    """A plug-in is missing, broken or misbehaved. The message says which, and how."""


@cache
def entry_points() -> dict[str, list["EntryPoint"]]:
    from importlib import metadata

    found: dict[str, list[EntryPoint]] = {}
    for entry in metadata.entry_points(group=GROUP):
        found.setdefault(entry.name, []).append(entry)
    return dict(sorted(found.items()))


@cache
def load(name: str) -> Algorithm:
    """Raises `PluginError`."""
    entries = entry_points().get(name)
    if not entries:
        raise PluginError(f"The algorithm '{name}' is not installed. Install its package, and restart.")
    sources = " and ".join(entry.value for entry in entries)
    if len(entries) > 1:
        raise PluginError(f"The algorithm '{name}' is installed twice, as {sources}. Uninstall one.")
    try:
        algorithm: Algorithm = entries[0].load()
        problem = _problem(algorithm)
    except (Exception, SystemExit) as error:
        problem = f"loading it raised {type(error).__name__}: {error}"
    if problem:
        raise PluginError(f"The algorithm '{name}' ({sources}) cannot be used: {problem}.")
    return algorithm


def _problem(algorithm: object) -> str | None:
    if not (isinstance(algorithm, type) and issubclass(algorithm, Learner | FixedRule)):
        return "it must be a subclass of Learner or FixedRule"
    if inspect.isabstract(algorithm):
        return f"it must define {', '.join(sorted(algorithm.__abstractmethods__))}"
    if not isinstance(getattr(algorithm, "label", None), str):
        return "it must have a label"
    for name, field in algorithm.model_json_schema()["properties"].items():
        if field.get("type") != "number" or not {"default", "minimum", "maximum"} <= field.keys():
            return f"its parameter '{name}' must be a float with a default, and bounds given as ge and le"
    return None
