"""An experiment from results files alone. Every refusal is `InvalidInput`, and names its file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import ReadOptions
from oo_admin.tables.reader import Source, read_table
from oo_admin.text import decode
from simulations.experiments.core.checks import check_round
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.leakage import find_leaks
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import FittedRound, step
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.sources.mapping import ResultsMapping
from simulations.experiments.sources.results import read_results, treatments_in

_UNCALIBRATED = "The intervals are not calibrated, so they may cover less often than they say."


@dataclass(frozen=True)
class RoundFiles:
    start: ExperimentState
    names: Sequence[str]
    rounds: Sequence[RoundData]
    warnings: Sequence[str]


def read_rounds(
    sources: Sequence[tuple[str, Source]],
    control: str,
    settings: Mapping[str, Any],
    options: ReadOptions,
    mapping: ResultsMapping,
) -> RoundFiles:
    """Check every named source, and fit nothing. `settings` lacks the treatments: the first gives them."""
    names = [name for name, _ in sources]
    with _about(names[0]):
        table = read_table(sources[0][1], options)
        treatments = treatments_in(table, control, mapping)
    start = ExperimentState.start(Settings.checked(treatments=treatments, **settings))
    rounds: list[RoundData] = []
    warnings = []
    for name, source in sources:
        with _about(name):
            if rounds:
                table = read_table(source, options)
            results = read_results(table, start.plan, rounds, mapping, planned=False)
            check_round(start, rounds, results.data)
        rounds.append(results.data)
        warnings += [f"{name}: {warning}" for warning in results.warnings]
    warnings += [leak.warning for leak in find_leaks(rounds)]
    if mapping.split and len(names) < (needed := start.settings.graduation_rule.sustained_rounds):
        warnings.append(
            f"Each file is one round, and graduation needs {needed} running. "
            f"If this is the whole test, add --sustained-rounds {len(names)}."
        )
    if start.settings.calibration is None:
        warnings.append(_UNCALIBRATED)
    else:
        warnings += start.settings.calibration.warnings
    return RoundFiles(start, names, rounds, warnings)


def read_calibration(path: Path) -> Calibration:
    try:
        return Calibration.model_validate_json(decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInput({"": f"cannot read {path}: {error.strerror}."}) from None
    except (InvalidInput, ValidationError):
        raise InvalidInput({"": f"{path} is not a calibration's JSON file."}) from None


def analyse(files: RoundFiles, on_round: Callable[[int], None]) -> FittedRound:
    """Take a step for each round, because graduation asks how long its rule has held. Gives the last."""
    state = files.start
    for count, name in enumerate(files.names, start=1):
        on_round(count)
        with _about(name):
            last = step(state, files.rounds[:count])
        state = last.state
    return last


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as refusal:
        raise InvalidInput({name: str(refusal)}) from None
