"""`simulate --config`: a whole study in one JSON or TOML file."""

from pathlib import Path
from typing import Any

from oo_admin.commands import BadInput, flag_of
from oo_admin.errors import InvalidInput
from simulations.runs.new_run import NewRun
from simulations.runs.scenario_argument import scenario_argument
from simulations.scenarios.files import read_fields_at


class Study:
    """The fields of the file, if there is one, under the `flags` that were given. Raises `BadInput`."""

    def __init__(self, path: Path | None, flags: dict[str, Any]) -> None:
        self._path = path
        try:
            written = read_fields_at(path, "run") if path else {}
        except InvalidInput as refusal:
            raise BadInput("\n".join(self._in_file(line) for line in str(refusal).split("\n"))) from None
        overridden = {*flags, *(["use_llm"] if "judge" in flags else [])}
        self._written = {field: value for field, value in written.items() if field not in overridden}

        fields = self._written | flags
        if "scenario" in flags:
            fields["scenario"] = scenario_argument(flags["scenario"])
        elif path and isinstance(fields.get("scenario"), str):
            fields["scenario"] = scenario_argument(fields["scenario"], path.parent, self._in_file("scenario"))
        if "policies" in flags and isinstance(written.get("policies"), list):
            fields["policies"] = _with_inline(flags["policies"], written["policies"])
        try:
            self.request = NewRun.checked(**fields)
        except InvalidInput as refusal:
            raise self.bad_input(refusal) from None

    def bad_input(self, refusal: InvalidInput) -> BadInput:
        """A line for each problem, which starts with where its value came from."""
        return BadInput(
            "\n".join(f"{self._source(field)}: {text}" for field, text in refusal.problems.items())
        )

    def _source(self, field: str) -> str:
        outermost, is_nested, _ = field.partition(".")
        is_written = outermost in self._written or (is_nested and self._path)
        return self._in_file(field) if is_written or field in self._written else flag_of(field)

    def _in_file(self, text: str) -> str:
        return f"--config: {self._path}: {text}"


def _with_inline(names: list[str], entries: list[Any]) -> list[Any]:
    """`--policies` can pick among the file's own."""
    inline = {str(entry.get("name")): entry for entry in entries if isinstance(entry, dict)}
    return [inline.get(name, name) for name in names]
