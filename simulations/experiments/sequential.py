"""Adaptive experiments from Python, with no Django settings. See docs/experiment-api.md.

The examples share this generator, in which treatment "b" earns more than "a":

>>> import numpy as np
>>> def visit(round_index, plan):
...     rng, n = np.random.default_rng(plan.seed), plan.n_visitors
...     visitors = assign(plan, [f"{round_index}-{i}" for i in range(n)], {"age": rng.integers(18, 80, n)})
...     truth = {"a": np.full(n, 0.2), "b": np.full(n, 0.8)}
...     bought = rng.random(n) < np.where(visitors.treatment == "b", truth["b"], truth["a"])
...     return visitors.observed(bought, truth=truth)
"""

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

from oo_admin.errors import InvalidInput
from simulations.experiments.core.assignment import assign
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.generator import Generator, collect
from simulations.experiments.core.known_truth import calibration_piece
from simulations.experiments.core.lifts import Effects
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.report import (
    CREDIBLE_STABILITY,
    Confidence,
    GraduationCandidate,
    RoundReport,
)
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import step
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.model.sizes import ForestName, ForestSize

__all__ = [
    "Calibration",
    "GraduationRule",
    "InvalidInput",
    "Plan",
    "RoundData",
    "Schedule",
    "SequentialExperiment",
    "UncalibratedWarning",
    "assign",
    "calibrate",
    "sequential_experiment",
]

Progress = Callable[[int, str], None]


class UncalibratedWarning(UserWarning):
    """An experiment's intervals have not been corrected by a calibration. To accept that:

    >>> import warnings
    >>> warnings.simplefilter("ignore", UncalibratedWarning)
    """


class SequentialExperiment:
    """An experiment in progress, as `sequential_experiment` makes it. Iterate over it to run its rounds.

    A round that raises leaves it as it was, and can be tried again.

    >>> experiment = sequential_experiment(
    ...     generator=visit, schedule=[200, 100], treatments=["a", "b"], forest="small"
    ... )
    >>> [report.round_index for report in experiment]
    [0, 1]
    """

    def __init__(self, state: ExperimentState, generator: Generator, progress: Progress) -> None:
        self._state = state
        self._rounds: tuple[RoundData, ...] = ()
        self._effects: Effects | None = None
        self._generator = generator
        self._progress = progress
        self._warned = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> RoundReport:
        if self._state.finished:
            raise StopIteration
        self._warn_once()
        try:
            return self.advance()
        except StopIteration as error:
            # A loop would take this for the end of the schedule.
            raise RuntimeError("The generator ran out of data before the schedule ended.") from error

    def advance(self, cells: Mapping[str, float] | None = None) -> RoundReport:
        """Run one round. `cells` replaces the cells' weights for this round alone."""
        self._state.require_next_round()
        state = self._state if cells is None else self._state.with_cells(cells)
        index = state.next_round_index
        self._warn_once()
        self._progress(index, "Collecting data")
        rounds = (*self._rounds, collect(self._generator, state.plan))
        done = step(state, rounds, progress=lambda stage: self._progress(index, stage))
        self._state, self._rounds, self._effects = done.state, rounds, done.effects
        return done.state.history[-1]

    def run_to_completion(self) -> Self:
        """Run until there is a graduation candidate or the schedule ends."""
        if self._state.settings.schedule.n_rounds is None:
            raise InvalidInput({"schedule": "An open-ended schedule cannot be run to completion."})
        self._warn_once()
        while not (self._state.finished or self.has_graduation_candidate()):
            self.advance()
        return self

    @property
    def history(self) -> list[RoundReport]:
        """Every round's report, the oldest first."""
        return list(self._state.history)

    @property
    def latest(self) -> RoundReport | None:
        """The last round's report, or None before the first."""
        return self._state.latest

    @property
    def current_round_idx(self) -> int:
        """The index of the round to be run next, which is also the number that have been run."""
        return self._state.next_round_index

    @property
    def next_recommendation(self) -> Plan:
        """The next round's plan. After the last round, the final allocation."""
        return self._state.plan.model_copy(deep=True)

    @property
    def effects(self) -> Effects | None:
        """Each visitor's lifts as the last round estimated them, or None before the first."""
        return self._effects

    @property
    def summary(self) -> str:
        """Where the experiment stands, in prose."""
        return self._state.summary

    @property
    def confidence(self) -> Confidence:
        """High with a credible segment and a candidate, medium with the segment alone, else low.

        It is one level lower if the model and the observed lift disagree, or outliers sway the result.
        """
        return self._state.confidence

    def cap_outcomes(self, outcome_cap: float | None) -> None:
        """From the next round on, cap the outcomes of all rounds. None takes the cap away."""
        settings = Settings.checked(**dict(self._state.settings) | {"outcome_cap": outcome_cap})
        self._state = self._state.model_copy(update={"settings": settings})

    def graduation_candidates(self, sustained_rounds: int | None = None) -> list[GraduationCandidate]:
        """By default for as many rounds running as the graduation rule asks: two, unless it was set."""
        return self._state.graduation_candidates(sustained_rounds)

    def has_graduation_candidate(self) -> bool:
        """Whether any treatment has met the graduation rule for long enough, and its observed lift agrees."""
        return self._state.has_graduation_candidate()

    def has_credible_segments(self, stability_threshold: float = CREDIBLE_STABILITY) -> bool:
        """Whether any segment's stability, from 0 to 1, reaches `stability_threshold`."""
        return self._state.has_credible_segments(stability_threshold)

    def dropped_treatments(self) -> list[str]:
        """Those left out of the next round's Explore cell."""
        return self._state.dropped_treatments()

    def _warn_once(self) -> None:
        """Each way into a round calls this itself, so that the warning names the caller's line."""
        if self._state.settings.calibration is None and not self._warned:
            self._warned = True
            message = (
                "This experiment has no calibration, so its 90% intervals may cover more or less than 90%."
            )
            warnings.warn(message, UncalibratedWarning, stacklevel=3)


def sequential_experiment(
    *,
    generator: Generator,
    schedule: Schedule | Sequence[int],
    treatments: Sequence[str],
    cells: Mapping[str, float] | None = None,
    min_control_weight: float = 0.05,
    min_explore_weight: float = 0.05,
    max_segment_depth: int = 3,
    min_segment_share: float = 0.10,
    calibration: Calibration | None = None,
    graduation_rule: GraduationRule | None = None,
    seed: int = 0,
    progress: bool | Progress = False,
    experiment_id: str = "experiment",
    metric: str = "outcome",
    forest: ForestName | ForestSize = "auto",
    outcome_cap: float | None = None,
) -> SequentialExperiment:
    """An experiment that has run no round yet. A bad argument raises `InvalidInput`.

    Args:
        generator: Takes a round's index and its `Plan`, and returns its `RoundData`.
        schedule: A `Schedule`, or a list with each round's size.
        treatments: From 2 to 20 names. The first is the control.
        cells: The cells' weights in round 0. By default half is `control` and half `explore`.
        min_control_weight, min_explore_weight: Those cells' weights later. `optimized` gets the rest.
        max_segment_depth, min_segment_share: The limits of the segment tree.
        calibration: From `calibrate`. Without it, the first round gives an `UncalibratedWarning`.
        graduation_rule: When a treatment is ready to ship. By default `GraduationRule()`.
        seed: Each round's seed derives from this and the round's index.
        progress: True prints each stage to standard error. A function gets the round's index and the stage.
        experiment_id, metric: Data that names others is refused.
        forest: The model's size: "small", "standard", or "auto" to choose by the number of visitors.
        outcome_cap: An outcome above it counts as this, and one below its negative as that.

    >>> experiment = sequential_experiment(
    ...     generator=visit, schedule=Schedule.fixed(200, n_rounds=4), treatments=["a", "b"], forest="small"
    ... )
    >>> experiment.run_to_completion().graduation_candidates()[0].treatment
    'b'
    """
    settings = _settings(
        generator,
        schedule,
        experiment_id=experiment_id,
        metric=metric,
        treatments=treatments,
        min_control_weight=min_control_weight,
        min_explore_weight=min_explore_weight,
        max_segment_depth=max_segment_depth,
        min_segment_share=min_segment_share,
        graduation_rule=graduation_rule or GraduationRule(),
        seed=seed,
        forest=forest,
        calibration=calibration,
        outcome_cap=outcome_cap,
    )
    state = ExperimentState.start(settings)

    def print_if_asked(index: int, stage: str) -> None:
        if progress:
            print(f"Round {index}: {stage}", file=sys.stderr)

    return SequentialExperiment(
        state if cells is None else state.with_cells(cells),
        generator,
        progress if callable(progress) else print_if_asked,
    )


def calibrate(
    *,
    generator: Generator,
    schedule: Schedule | Sequence[int],
    treatments: Sequence[str],
    n_experiments: int = 100,
    seed: int = 0,
    experiment_id: str = "experiment",
    metric: str = "outcome",
    forest: ForestName | ForestSize = "auto",
) -> Calibration:
    """Measure how often intervals cover the truth, by running `n_experiments` to the schedule's end.

    The `generator` must give the truth and draw its visitors from `plan.seed`. The other arguments are those
    of `sequential_experiment`. A calibration worth using needs far more experiments than this one:

    >>> calibration = calibrate(
    ...     generator=visit, schedule=[200], treatments=["a", "b"], n_experiments=2, forest="small"
    ... )
    >>> calibration.n_experiments
    2
    """
    settings = _settings(
        generator,
        schedule,
        experiment_id=experiment_id,
        metric=metric,
        treatments=treatments,
        seed=seed,
        forest=forest,
    )
    pieces = (calibration_piece(generator, settings, index) for index in range(n_experiments))
    return Calibration.pool(pieces, metric=metric, n_treatments=len(settings.treatments))


def _settings(generator: Generator, schedule: Schedule | Sequence[int], **fields: Any) -> Settings:
    if not callable(generator):
        raise InvalidInput({"generator": "Must be a function of a round's index and its plan."})
    if not isinstance(schedule, Schedule):
        sizes = list(schedule) if isinstance(schedule, Iterable) else []
        if not sizes:
            raise InvalidInput({"schedule": "Must be a Schedule, or a list with each round's size."})
        schedule = Schedule.of(sizes)
    return Settings.checked(schedule=schedule, **fields)
