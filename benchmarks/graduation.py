"""Whole experiments with real forests, on outcomes that the model does not assume and with no true lift."""

from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import Bench
from benchmarks.report import Row
from simulations.experiments.core.known_truth import run_every_round
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule, Settings
from tests.harness.outcomes import FAMILIES, NoBetter

_FIRST_SEED = 40_000


def outcome_families(bench: Bench) -> Iterator[Row]:
    n_experiments, n_graduated = len(bench.repeats(8)), 0
    for number, family in enumerate(FAMILIES):
        first = _FIRST_SEED + 1_000 * number
        states = [run_every_round(NoBetter(family), _lax(first + each)) for each in range(n_experiments)]
        graduated = sum(any(report.candidates for report in state.history) for state in states)
        figures = [state.history[-1].lifts[0].observed for state in states]
        covered = mean(each is None or each.low <= 0 <= each.high for each in figures)
        n_graduated += graduated
        yield Row(
            family, f"{graduated} of {n_experiments} graduate, observed 90% intervals cover {covered:.0%}"
        )
    n_all = n_experiments * len(FAMILIES)
    yield Row(
        "experiments that graduate something",
        f"{n_graduated} of {n_all}",
        "at most 5%",
        n_graduated <= 0.05 * n_all,
    )


def _lax(seed: int) -> Settings:
    return Settings(
        treatments=("old", "new"),
        schedule=Schedule.fixed(600, 2),
        graduation_rule=GraduationRule(max_expected_loss=1, min_lift=0, sustained_rounds=1),
        seed=seed,
        forest="small",
    )
