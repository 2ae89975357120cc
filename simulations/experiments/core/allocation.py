"""From what is known to the next round's plan."""

from collections.abc import Sequence

from policies.algorithms.arrays import Floats
from simulations.experiments.core.plan import Plan, PlannedSegment
from simulations.experiments.core.report import Segment
from simulations.experiments.core.settings import Settings, round_seed

# The floor lies below the share at which a treatment is dropped. It is how a dropped one can return.
THOMPSON_FLOOR = 0.01
DROP_SHARE = 0.02
# A sure model would starve the control of the visitors that it takes to check that model.
CONTROL_UNTIL_SUPPORTED = 0.25


def chance_best(outcomes: Floats) -> Floats:
    """From `[treatment, draw]`. Ties are split."""
    is_best = outcomes == outcomes.max(axis=0)
    chances: Floats = (is_best / is_best.sum(axis=0)).mean(axis=1)
    return chances


def thompson_shares(outcomes: Floats) -> Floats:
    """The floor each, and the rest by the chance of being best."""
    return THOMPSON_FLOOR + (1 - THOMPSON_FLOOR * len(outcomes)) * chance_best(outcomes)


def dropped(settings: Settings, now: Sequence[Segment], before: Sequence[Segment]) -> tuple[str, ...]:
    """The treatments with next to no share anywhere, in this round and the last. Never the control.

    The model cannot drop one alone: it must also have been observed to trail in every segment.
    """
    if not before:
        return ()
    return tuple(
        name
        for name in settings.treatments[1:]
        if all(segment.shares[name] < DROP_SHARE for segment in (*now, *before))
        and all(segment.seen_behind(name) for segment in now)
    )


def _shares(settings: Settings, index: int, segment: Segment) -> dict[str, float]:
    """The model's shares, as far as the observed lift of its best treatment bears them out."""
    shares, leader, control = segment.shares, segment.leader, settings.control
    if leader is None or leader.supported:
        return shares
    if leader.observed and leader.observed.high < 0:
        return shares | {control: shares[segment.best], segment.best: shares[control]}
    if shares[control] >= CONTROL_UNTIL_SUPPORTED or not settings.schedule.has_round(index):
        return shares
    spare = {name: share - THOMPSON_FLOOR for name, share in shares.items() if name != control}
    kept = 1 - (CONTROL_UNTIL_SUPPORTED - shares[control]) / sum(spare.values())
    others = {name: THOMPSON_FLOOR + kept * share for name, share in spare.items()}
    return {control: CONTROL_UNTIL_SUPPORTED, **others}


def plan_round(
    settings: Settings, index: int, segments: Sequence[Segment] = (), left_out: Sequence[str] = ()
) -> Plan:
    control, explore = (settings.min_control_weight, settings.min_explore_weight) if segments else (0.5, 0.5)
    explored = len(settings.treatments) - len(left_out)
    return Plan(
        experiment_id=settings.experiment_id,
        metric=settings.metric,
        round_index=index,
        n_visitors=settings.schedule.size(index),
        seed=round_seed(settings.seed, index),
        treatments=settings.treatments,
        cells={"control": control, "explore": explore, "optimized": round(1 - control - explore, 12)},
        explore={name: 0.0 if name in left_out else 1 / explored for name in settings.treatments},
        segments=tuple(
            PlannedSegment(rule=each.rule, conditions=each.conditions, shares=_shares(settings, index, each))
            for each in segments
        ),
    )
