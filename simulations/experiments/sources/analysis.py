"""An experiment from results files alone. Every refusal is `InvalidInput`, and names its file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import ReadOptions
from oo_admin.tables.reader import read_table
from simulations.experiments.core.checks import check_round
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.leakage import find_leaks
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import FittedRound, step
from simulations.experiments.sources.mapping import ResultsMapping
from simulations.experiments.sources.results import read_results, treatments_in

_UNCALIBRATED = "The intervals are not calibrated, so they may cover less often than they say."


@dataclass(frozen=True)
class RoundFiles:
    start: ExperimentState
    paths: Sequence[Path]
    rounds: Sequence[RoundData]
    warnings: Sequence[str]


def read_rounds(
    paths: Sequence[Path],
    control: str,
    settings: Mapping[str, Any],
    options: ReadOptions,
    mapping: ResultsMapping,
) -> RoundFiles:
    """Check every file, and fit nothing. `settings` lacks the treatments, which the first file names."""
    with _about(paths[0]):
        table = read_table(paths[0], options)
        treatments = treatments_in(table, control, mapping)
    start = ExperimentState.start(Settings.checked(treatments=treatments, **settings))
    rounds: list[RoundData] = []
    warnings = []
    for path in paths:
        with _about(path):
            if rounds:
                table = read_table(path, options)
            results = read_results(table, start.plan, rounds, mapping, planned=False)
            check_round(start, rounds, results.data)
        rounds.append(results.data)
        warnings += [f"{path}: {warning}" for warning in results.warnings]
    warnings += [leak.warning for leak in find_leaks(rounds)]
    if mapping.split and len(paths) < (needed := start.settings.graduation_rule.sustained_rounds):
        warnings.append(
            f"Each file is one round, and graduation needs {needed} running. "
            f"If this is the whole test, add --sustained-rounds {len(paths)}."
        )
    if start.settings.calibration is None:
        warnings.append(_UNCALIBRATED)
    else:
        warnings += start.settings.calibration.warnings
    return RoundFiles(start, paths, rounds, warnings)


def analyse(files: RoundFiles, progress: Callable[[str], None]) -> FittedRound:
    """Take a step for each round, because graduation asks how long its rule has held. Gives the last."""
    state = files.start
    for count, path in enumerate(files.paths, start=1):
        progress(f"Fitting round {count} of {len(files.paths)}")
        with _about(path):
            last = step(state, files.rounds[:count])
        state = last.state
    return last


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except InvalidInput as refusal:
        raise InvalidInput({str(path): str(refusal)}) from None
