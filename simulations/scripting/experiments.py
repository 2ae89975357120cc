"""The analysis of an experiment's data frames."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import FROM_THE_FILE
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.core.step import FittedRound
from simulations.experiments.sources.analysis import analyse, read_calibration, read_rounds
from simulations.experiments.sources.analysis_output import EFFECTS_COLUMNS, document, terminal_lines
from simulations.experiments.sources.mapping import ResultsMapping
from simulations.scripting.arguments import File, under
from simulations.scripting.frames import Answer, Data, in_keywords, refusing_in_keywords, source_of
from simulations.scripting.keywords import known_keywords
from simulations.scripting.progress import Progress, reporting


class Analysis(Answer):
    """An experiment's lifts, segments and graduation candidates, after its last round."""

    def __init__(self, last: FittedRound, warnings: Sequence[str]) -> None:
        report = last.state.history[-1]
        fields = document(report) | {"warnings": [in_keywords(each, analyze_experiment) for each in warnings]}
        lines = [in_keywords(line, analyze_experiment) for line in terminal_lines(report)]
        super().__init__(json.loads(json.dumps(fields)), lines)
        self._effects = last.effects

    @property
    def summary(self) -> str:
        return str(self._document["summary"])

    def effects(self) -> pa.Table:
        """Each visitor's lift under each treatment, with its interval."""
        return pa.Table.from_pylist(
            [dict(zip(EFFECTS_COLUMNS, row, strict=True)) for row in self._effects.rows()]
        )


@known_keywords
def analyze_experiment(
    data: Data | Sequence[Data],
    *,
    control: str,
    visitor: str | None = None,
    treatment: str | None = None,
    outcome: str | None = None,
    covariates: Sequence[str] | None = None,
    split: str | None = None,
    repeats: Literal["first", "sum", "max"] | None = None,
    higher_is_better: bool = False,
    lower_is_better: bool = False,
    empty_as_zero: bool = False,
    outcome_cap: float | None = None,
    calibration: File | None = None,
    seed: int | None = None,
    metric: str | None = None,
    max_segment_depth: int | None = None,
    min_segment_share: float | None = None,
    max_expected_loss: float | None = None,
    min_p_positive: float | None = None,
    min_lift: float | None = None,
    min_p_above: float | None = None,
    sustained_rounds: int | None = None,
    progress: Progress = True,
) -> Analysis:
    """Find lifts, segments and graduation candidates. The keywords are `experiment analyze`'s flags.

    Args:
        data: A data frame, an Arrow table, a dictionary of columns or a file; or a list, with one a round.

    Raises:
        InvalidInput: For a bad argument, or data that can give no answer.

    >>> test = {"treatment": ["old", "new"] * 50, "outcome": [0, 1] * 40 + [1, 0] * 10}
    >>> analysis = analyze_experiment(test, control="old", split="equal")
    >>> round(analysis.to_dict()["lifts"]["new"]["observed"]["value"], 1)
    0.6
    """
    with refusing_in_keywords(analyze_experiment), reporting(progress, "Fitting") as report:
        if higher_is_better and lower_is_better:
            raise InvalidInput({"lower_is_better": "Give either this or higher_is_better, not both."})
        if not isinstance(control, str):
            raise InvalidInput({"control": f"Must be text, as in '{control}'."})
        better = "higher" if higher_is_better else "lower" if lower_is_better else None
        columns = _given(visitor=visitor, treatment=treatment, outcome=outcome, covariates=covariates)
        reading = _given(split=split, repeats=repeats, better=better, empty_as_zero=empty_as_zero)
        mapping = ResultsMapping.checked(**columns, **reading)

        settings = _given(seed=seed, metric=metric, outcome_cap=outcome_cap)
        settings |= _given(max_segment_depth=max_segment_depth, min_segment_share=min_segment_share)
        Settings.checked(treatments=("control", "other"), **settings)
        settings["graduation_rule"] = GraduationRule.checked(
            **_given(max_expected_loss=max_expected_loss, min_p_positive=min_p_positive, min_lift=min_lift),
            **_given(min_p_above=min_p_above, sustained_rounds=sustained_rounds),
        )
        with under("calibration"):
            if not isinstance(calibration, str | os.PathLike | None):
                raise InvalidInput({"": "Must be the path of a calibration's file."})
            settings["calibration"] = read_calibration(Path(calibration)) if calibration else None

        files = read_rounds(_sources(data), control, settings, FROM_THE_FILE, mapping)
        last = analyse(files, lambda count: report((count - 1) / len(files.rounds)))
        report(1)
    return Analysis(last, files.warnings)


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _sources(data: Data) -> list[tuple[str, Any]]:
    is_list = isinstance(data, list | tuple)
    named = {f"data.{index}": each for index, each in enumerate(data)} if is_list else {"data": data}
    if not named:
        raise InvalidInput({"data": "Give at least one round."})
    sources = []
    for name, each in named.items():
        with under(name):
            sources.append((name, source_of(each)))
    return sources
