"""From what is known to the next round's plan."""

from collections.abc import Sequence

from policies.algorithms.arrays import Floats
from simulations.experiments.core.plan import Plan, PlannedSegment
from simulations.experiments.core.report import Segment
from simulations.experiments.core.settings import Settings, round_seed

# The floor lies below the share at which a treatment is dropped. It is how a dropped one can return.
THOMPSON_FLOOR = 0.01
DROP_SHARE = 0.02


def chance_best(outcomes: Floats) -> Floats:
    """From `[treatment, draw]`. Ties are split."""
    is_best = outcomes == outcomes.max(axis=0)
    chances: Floats = (is_best / is_best.sum(axis=0)).mean(axis=1)
    return chances


def thompson_shares(outcomes: Floats) -> Floats:
    """The floor each, and the rest by the chance of being best."""
    return THOMPSON_FLOOR + (1 - THOMPSON_FLOOR * len(outcomes)) * chance_best(outcomes)


def dropped(settings: Settings, now: Sequence[Segment], before: Sequence[Segment]) -> tuple[str, ...]:
    """The treatments with next to no share anywhere, in this round and the last. Never the control."""
    if not before:
        return ()
    return tuple(
        name
        for name in settings.treatments[1:]
        if all(segment.shares[name] < DROP_SHARE for segment in (*now, *before))
    )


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
            PlannedSegment(rule=each.rule, conditions=each.conditions, shares=each.shares)
            for each in segments
        ),
    )
