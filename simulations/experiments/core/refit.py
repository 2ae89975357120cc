"""A past round's report, worked out again under settings that have changed since."""

from collections.abc import Sequence

from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.report import RoundReport
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.step import step
from simulations.experiments.core.summary import summarise


def refit(state: ExperimentState, rounds: Sequence[RoundData], index: int) -> tuple[RoundReport, Plan | None]:
    """The new report of round `index`, and the new final allocation if the schedule ends with that round.

    Any other plan may have been served already, so it stands, and so does what it dropped.
    """
    old = state.history[index]
    before = ExperimentState(settings=state.settings, history=state.history[:index], plan=old.plan)
    after = step(before, rounds[: index + 1]).state
    report = after.history[-1]
    # The warnings about the round's file came with the upload, and cannot be found again.
    report = report.model_copy(update={"warnings": tuple(dict.fromkeys([*old.warnings, *report.warnings]))})
    if after.finished:
        return report, after.plan
    report = report.model_copy(update={"dropped": old.dropped})
    return report.model_copy(update={"summary": summarise(state.settings, report)}), None
