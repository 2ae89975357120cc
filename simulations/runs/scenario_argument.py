"""What `--scenario` means on the command line."""

from pathlib import Path

from oo_admin.commands import BadInput
from oo_admin.errors import InvalidInput
from simulations.records.scenario import Scenario
from simulations.runs.choices import scenario_named
from simulations.scenarios.files import looks_like_a_file, read_scenario_at


def scenario_argument(text: str, folder: Path = Path(), source: str = "--scenario") -> str | Scenario:
    """The scenario in the file, if `text` is a path from `folder` and no scenario's name. Otherwise `text`.

    A refusal starts with `source`.
    """
    if not looks_like_a_file(text, folder) or scenario_named(text):
        return text
    try:
        return read_scenario_at(folder / text)
    except InvalidInput as refusal:
        raise BadInput("\n".join(f"{source}: {text}: {line}" for line in str(refusal).split("\n"))) from None
