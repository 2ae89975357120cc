"""One round: from a state and all data so far to the next state. It changes nothing that it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput
from simulations.experiments.core import allocation
from simulations.experiments.core.assignment import propensities
from simulations.experiments.core.cells import cell_results
from simulations.experiments.core.checks import check_round, contradictions, misfits
from simulations.experiments.core.conditions import members, rule_in_words
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.graduation import Streaks, confidence
from simulations.experiments.core.lifts import Effects, group_draws, nominal_level
from simulations.experiments.core.observed import comparable
from simulations.experiments.core.obstacles import explained, withheld
from simulations.experiments.core.outliers import find_outliers
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.report import RoundReport, Segment, TruthComparison, candidates_in
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.core.summary import summarise
from simulations.experiments.core.support import ObservedCheck
from simulations.experiments.core.tree import PolicyTree
from simulations.experiments.model.calibration import count_coverage
from simulations.experiments.model.forest import Fitter, fit_forest
from simulations.experiments.model.posterior import Posterior
from simulations.experiments.model.sizes import choose_size
from simulations.experiments.model.truth import against_truth

STAGES = ("Checking the data", "Fitting the forests", "Finding segments", "Planning the next round")


@dataclass(frozen=True)
class FittedRound:
    state: ExperimentState
    effects: Effects


def step(
    state: ExperimentState,
    rounds: Sequence[RoundData],
    *,
    fitter: Fitter = fit_forest,
    progress: Callable[[str], None] | None = None,
) -> FittedRound:
    """`rounds` is every round's data, the new one last. `progress` hears of each stage, and may raise."""
    checking, fitting, segmenting, planning = STAGES
    announce = progress or (lambda stage: None)
    settings, previous, index = state.settings, state.latest, state.next_round_index

    announce(checking)
    if [len(each) for each in rounds[:-1]] != [each.n_visitors for each in state.history] or not rounds:
        raise InvalidInput({"rounds": "Must be the data of every round so far, and then the new round's."})
    *earlier, data = rounds
    check_round(state, earlier, data)
    pool = PooledRounds.of(rounds, settings.treatments, settings.outcome_cap)

    announce(fitting)
    size = choose_size(settings.forest, len(pool), previous.evidence if previous else None)
    posterior = fitter(pool.sample, size, state.plan.seed)

    announce(segmenting)
    tree = PolicyTree(pool.features, len(pool), settings.max_segment_depth, settings.min_segment_share)
    segments = _find_segments(state, pool, posterior, tree)
    if doubts := contradictions(rounds, pool.leaks):
        segments = tuple(withheld(segment, doubts[0]) for segment in segments)

    announce(planning)
    outliers = find_outliers(pool, settings)
    dropped = (
        () if outliers else allocation.dropped(settings, segments, previous.segments if previous else ())
    )
    plan = allocation.plan_round(settings, index + 1, segments, dropped)
    candidates = candidates_in(segments, settings.graduation_rule.sustained_rounds)
    (everyone,) = group_draws(posterior, [pool.everyone])
    report = RoundReport(
        round_index=index,
        n_visitors=len(data),
        total_visitors=len(pool),
        plan=state.plan,
        cells=cell_results(data),
        served={name: int((data.treatment == name).sum()) for name in settings.treatments},
        lifts=ObservedCheck(pool, settings, tree).applied(everyone.lifts(settings)),
        segments=segments,
        candidates=candidates,
        dropped=dropped,
        confidence="low",  # this and the summary follow from the rest
        summary="",
        calibrated=settings.calibration is not None,
        warnings=(
            *misfits(state.plan, data),
            *(leak.warning for leak in pool.leaks),
            *_absent_covariates(pool, data),
            *_incomparable(pool, settings),
            *(settings.calibration.warnings if settings.calibration else ()),
        ),
        truth=_compare_with_truth(settings, pool, posterior, segments, plan),
        evidence=posterior.evidence,
        covariates=pool.used_covariates,
        doubts=doubts,
        outliers=outliers,
        outcome_cap=settings.outcome_cap,
    )
    report = report.model_copy(
        update={"confidence": confidence(report), "summary": summarise(settings, report)}
    )
    return FittedRound(
        ExperimentState(settings=settings, history=(*state.history, report), plan=plan),
        Effects.of(posterior, pool.visitor_ids, settings),
    )


def _find_segments(
    state: ExperimentState, pool: PooledRounds, posterior: Posterior, tree: PolicyTree
) -> tuple[Segment, ...]:
    settings = state.settings
    leaves = tree.leaves(posterior.expected)
    groups = [tree.members(leaf) for leaf in leaves]
    stabilities = tree.stability(groups, posterior.outcomes, np.random.default_rng([state.plan.seed, 1]))
    streaks = Streaks(state.latest.segments if state.latest else (), pool.covariates, len(pool))
    segments = []
    for leaf, group, stability, draws in zip(
        leaves, groups, stabilities, group_draws(posterior, groups), strict=True
    ):
        conditions = tree.conditions(leaf)
        if not conditions:
            # Any leaf with half the visitors overlaps "everyone", so overlap alone would vouch for noise.
            stability = min(stability, float(allocation.chance_best(draws.outcomes).max()))
        shares = allocation.thompson_shares(draws.outcomes)
        lifts = [streaks.continued(lift, group, settings.graduation_rule) for lift in draws.lifts(settings)]
        segments.append(
            Segment(
                rule=rule_in_words(conditions, pool.covariates),
                conditions=conditions,
                shares=dict(zip(settings.treatments, shares.tolist(), strict=True)),
                share=float(group.mean()),
                n_visitors=int(group.sum()),
                stability=stability,
                best=settings.treatments[draws.outcomes.mean(axis=1).argmax()],
                lifts=ObservedCheck(pool, settings, tree).applied(lifts, leaf),
            )
        )
    return tuple(explained(segment, settings) for segment in segments)


def _incomparable(pool: PooledRounds, settings: Settings) -> list[str]:
    return [
        f"The observed lift of {name} leaves out visitors who had no chance of it, or none of "
        f"{settings.control}: {count:,} of {len(pool):,}."
        for arm, name in enumerate(settings.treatments[1:], start=1)
        if (count := int((~comparable(pool, arm)).sum()))
    ]


def _absent_covariates(pool: PooledRounds, data: RoundData) -> list[str]:
    absent = [name for name in pool.covariates if name not in data.covariates]
    return [f"The covariate '{name}' is missing from this round, and counts as empty." for name in absent]


def _compare_with_truth(
    settings: Settings, pool: PooledRounds, posterior: Posterior, segments: Sequence[Segment], plan: Plan
) -> TruthComparison | None:
    if pool.truth is None:
        return None
    given = np.zeros_like(pool.truth)
    for segment in segments:
        given[
            members(segment.conditions, pool.covariates, len(pool)), plan.treatments.index(segment.best)
        ] = 1
    metrics = against_truth(posterior, pool.truth, given, nominal_level(settings))
    under_plan = (propensities(plan, pool.covariates, len(pool)).T * pool.truth).sum(axis=1)
    return TruthComparison(
        rmse=metrics.rmse,
        constant_rmse=metrics.constant_rmse,
        coverage=metrics.coverage,
        best_share=metrics.best_share,
        oracle_gap=metrics.oracle_gap,
        gain_over_uniform=float(under_plan.mean() - pool.truth.mean()),
        counts=count_coverage(posterior, pool.truth),
    )
