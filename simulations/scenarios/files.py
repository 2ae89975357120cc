"""A scenario as one JSON or TOML file."""

import json
import os
import tomllib
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import tomli_w

from oo_admin.documents import check_json, check_toml, refuse_repeats
from oo_admin.errors import InvalidInput
from oo_admin.text import decode
from simulations.records.scenario import Scenario
from simulations.scenarios.validation import parse_scenario

MEDIA_TYPES = {"toml": "application/toml", "json": "application/json"}
MAX_MEGABYTES = 1
# A scenario that declares no features has at most about 3,000.
MAX_VALUES = 20_000


def write_scenario(scenario: Scenario, extension: str) -> str:
    fields = scenario.model_dump(mode="json", exclude_none=True)
    if extension == "toml":
        return tomli_w.dumps(fields)
    return json.dumps(fields, indent=2, ensure_ascii=False) + "\n"


def check_fits_a_file(scenario: Scenario) -> None:
    """Whatever is stored can be exported and imported again. Raises `InvalidInput`."""
    for extension in MEDIA_TYPES:
        try:
            read_scenario(BytesIO(write_scenario(scenario, extension).encode()))
        except InvalidInput as refusal:
            raise _refusal(f"The scenario would be too large for a file. {refusal.reasons}") from None


def read_scenario(file: IO[bytes]) -> Scenario:
    """Raises `InvalidInput`."""
    return parse_scenario(_read_fields(file, "scenario"))


def _read_fields(file: IO[bytes], noun: str) -> dict[str, Any]:
    """The content tells the format, whatever the file is called."""
    limit = MAX_MEGABYTES * 1_000_000
    data = file.read(limit + 1)
    if len(data) > limit:
        raise _refusal(f"The file is larger than the limit of {MAX_MEGABYTES} MB.")
    text = decode(data)
    if not text.strip():
        raise _refusal("The file is empty.")
    try:
        # TOML may start with a bracket too, but then a table's name follows.
        is_json = text.lstrip("[ \t\n").startswith(("{", "//", "/*"))
        fields = _from_json(text) if is_json else _from_toml(text)
    except RecursionError:
        raise _refusal(f"The file is nested too deeply to be a {noun}.") from None
    except ValueError:
        # Python's limit on the digits of a whole number.
        raise _refusal("The file holds a number with too many digits.") from None
    if not isinstance(fields, dict):
        raise _refusal(f"The file must hold one {noun}, not a list.")
    return fields


def looks_like_a_file(text: str, folder: Path = Path()) -> bool:
    """Of what could also be a name."""
    if not text or "\x00" in text:
        return False
    return "/" in text or text.lower().endswith((".json", ".toml")) or os.access(folder / text, os.F_OK)


def read_scenario_at(path: Path) -> Scenario:
    """Raises `InvalidInput`."""
    return parse_scenario(read_fields_at(path, "scenario"))


def read_fields_at(path: Path, noun: str) -> dict[str, Any]:
    """Of a file that holds one `noun`. Raises `InvalidInput`."""
    try:
        with path.open("rb") as file:
            return _read_fields(file, noun)
    except OSError as error:
        raise _refusal(f"Cannot read the file: {error.strerror}.") from None


def _from_toml(text: str) -> dict[str, Any]:
    check_toml(text, MAX_VALUES)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if "(at line 1, column 1)" in str(error):
            raise _refusal("The file is neither JSON nor TOML: see how line 1 starts.") from None
        last_line = text.rstrip().count("\n") + 1
        problem = str(error).replace("end of document", f"line {last_line}, where the file ends")
        raise _refusal(f"Not valid TOML: {problem}.") from None


def _from_json(text: str) -> Any:
    check_json(text, MAX_VALUES)
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise _refusal(f"Not valid JSON: {error.msg.removesuffix(' at')} (at {place}).") from None
    refuse_repeats(text)
    return fields


def _refusal(problem: str) -> InvalidInput:
    return InvalidInput({"": problem})
