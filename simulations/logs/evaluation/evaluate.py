"""From a log and a target to the answer."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import numpy as np

from oo_admin.errors import InvalidInput, one_line
from oo_admin.figures import number, signed
from policies.algorithms.arrays import Floats
from simulations.logs.evaluation import diagnostics, reward_model
from simulations.logs.evaluation.experience import without_head_start
from simulations.logs.evaluation.held_out import without_trained_on
from simulations.logs.evaluation.import_doubts import import_doubts
from simulations.logs.evaluation.playable import playable
from simulations.logs.evaluation.records import (
    ESTIMATORS,
    EstimatedReward,
    Estimator,
    OffPolicyResult,
    Target,
)
from simulations.logs.evaluation.replay import Progress
from simulations.logs.evaluation.requirements import why_not_evaluable
from simulations.logs.evaluation.support import check_support
from simulations.logs.evaluation.targets import Behaviour, acts_as_logger, behaviour_of, learns
from simulations.logs.importer.log import Log
from simulations.logs.later_effects import OF_AN_ESTIMATE
from simulations.stats.off_policy import Resampled, effective_size, estimate, with_unseen

_Outcome = Literal["better", "worse", "inconclusive", "unanswerable"]

# Beyond this, a sum of squares could overflow.
_LARGEST = 1e50
_COMPARISONS = {"better": "more than", "worse": "less than", "inconclusive": "which cannot be told from"}
_IS_THE_LOGGER = "The target acts just as the logger did. Evaluate another policy."
_ADVICE = {
    "better": "Try it on a share of real users before it replaces the logged policy.",
    "worse": "Keep the logged policy.",
    "inconclusive": "If a difference within the interval would matter, log more decisions.",
}


def evaluate(
    log: Log, target: Target, seed: int = 0, progress: Progress = lambda share: None
) -> OffPolicyResult:
    """The same arguments give the same answer. Raises `InvalidInput` where none can be given."""
    if log.logger is None or len(log.logger.labels) < 2:
        return _evaluate(log, target, seed, progress)
    return _of_several_loggers(log, lambda part: _evaluate(part, target, seed, progress))


def _of_several_loggers(log: Log, answer: Callable[[Log], OffPolicyResult]) -> OffPolicyResult:
    """From all their decisions, or failing that from those of the busiest one that can answer."""
    assert log.logger is not None
    names, codes = log.logger.labels, log.logger.codes
    pools = f"This log pools the decisions of {', '.join(names)}"
    pooled: OffPolicyResult | InvalidInput
    try:
        pooled = _with_warning(answer(log), f"{pools}. The target is compared with that mix.")
        if pooled.outcome != "unanswerable":
            return pooled
    except InvalidInput as refusal:
        pooled = InvalidInput({"": f"{one_line(refusal)} {pools}, and none of them can answer alone."})

    alone = []
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        with suppress(InvalidInput):
            result = answer(log.take(codes == code))
            warning = (
                f"{pools}, which together cannot answer. This result is from the {result.rows:,} decisions "
                f"of {names[code]} alone, and the target is compared with that policy."
            )
            alone.append(_with_warning(result, warning).model_copy(update={"logger": names[code]}))
    # That the target equals itself is the least of answers.
    alone.sort(key=lambda each: (each.outcome == "unanswerable", each.advice == _IS_THE_LOGGER))
    if alone and (alone[0].outcome != "unanswerable" or isinstance(pooled, InvalidInput)):
        return alone[0]
    if isinstance(pooled, InvalidInput):
        raise pooled
    return pooled


def _with_warning(result: OffPolicyResult, warning: str) -> OffPolicyResult:
    return result.model_copy(update={"warnings": (warning, *result.warnings)})


def _evaluate(log: Log, target: Target, seed: int, progress: Progress) -> OffPolicyResult:
    left_out: tuple[str, ...] = ()
    if target.policy and not why_not_evaluable(log):
        log, held_out = without_trained_on(target.policy, log)
        ready = playable(target.policy, log)
        log, left_out = without_head_start(ready.log) if learns(target.policy) else (ready.log, ())
        left_out += ready.warnings + held_out
    if reason := why_not_evaluable(log):
        raise InvalidInput({"": reason})
    assert log.propensity is not None
    if log.propensity.min() < 1 / _LARGEST or np.abs(log.reward).max() > _LARGEST:
        raise InvalidInput({"": "A propensity is too near to 0, or a reward too large, to compute with."})

    playing, folding, resampling = np.random.default_rng(seed).spawn(3)
    user = np.arange(len(log)) if log.user is None else np.unique(log.user.codes, return_inverse=True)[1]
    behaviour = behaviour_of(target, log, user, playing, lambda share: progress(0.6 * share))
    warnings = check_support(behaviour, log)
    is_logger = acts_as_logger(target, behaviour, log)
    weights = np.ones(len(log)) if is_logger else behaviour.chance / log.propensity
    progress(0.6)

    notes, predictions = list(behaviour.notes), None
    if behaviour.kinds and user.any():
        predictions = reward_model.predict(log, behaviour.kinds, user, folding)
    elif behaviour.kinds:
        notes.append("The direct method and doubly robust need other users to fit their model to.")
    if log.user is None:
        notes.append("The log has no user ids, so the intervals take every row to be independent.")
    else:
        notes.append("The intervals resample whole users, since one person's decisions are not independent.")
    progress(0.9)

    figures = estimate(log.reward, weights, user, predictions, resampling, behaviour.handicap)
    # With equal weights a model could only add noise.
    equal = np.ptp(weights) <= 1e-9
    headline: Estimator = "dr" if predictions and not equal else "snips"
    baseline = figures.get("logged_alike", figures["logged"])
    estimates = {name: _figure(figures[name]) for name in ESTIMATORS if name in figures}
    gain = figures[headline] - baseline
    difference = EstimatedReward(value=gain.value, interval=gain.cautious_interval(0.95))
    if diagnostics.rewards_are_rare(weights, log.reward):
        estimates = {name: _widened(each, log.reward, weights) for name, each in estimates.items()}
        difference = difference if equal else _widened(difference, log.reward, weights)
    mean_weight = _figure(figures["weight"], 0.99)
    doubts = import_doubts(log) + diagnostics.doubts(log, weights, user, mean_weight, behaviour)
    if behaviour.may_trail_by_history and difference.interval and _outcome(difference) == "worse":
        doubts.append(diagnostics.HEAD_START)

    outcome: _Outcome
    if grave := next((doubt for doubt in doubts if doubt.because), None):
        outcome, advice = "unanswerable", grave.advice
        sentence = f"This log cannot answer the question of what {target.label} would earn: {grave.because}."
        if equal or not np.ptp(log.reward):
            difference = EstimatedReward(value=difference.value, interval=None)
    else:
        outcome = _outcome(difference)
        sentence = _sentence(target, behaviour, outcome, estimates[headline], _figure(baseline), difference)
        advice = _ADVICE[outcome]
        if is_logger:
            advice = _IS_THE_LOGGER
        elif behaviour.replay and outcome != "better":
            advice = "It may do better with more to learn from: fit a scenario to the log, and run it there."

    return OffPolicyResult(
        target=target,
        seed=seed,
        outcome=outcome,
        sentence=sentence,
        advice=advice,
        warnings=(*(doubt.warning for doubt in doubts), *left_out, *warnings, *behaviour.warnings),
        notes=(*notes, OF_AN_ESTIMATE),
        rows=len(log),
        users=None if log.user is None else int(user.max()) + 1,
        logged=_figure(figures["logged"]),
        estimates=estimates,
        headline=headline,
        difference=difference,
        logged_alike=_figure(figures["logged_alike"]) if behaviour.handicap else None,
        effective_sample_size=effective_size(weights),
        mean_weight=mean_weight,
        largest_weight=float(weights.max()),
        weights=diagnostics.histogram(weights),
        replay=behaviour.replay,
    )


def _figure(resampled: Resampled, level: float = 0.95) -> EstimatedReward:
    return EstimatedReward(value=resampled.value, interval=resampled.interval(level))


def _widened(figure: EstimatedReward, reward: Floats, weights: Floats) -> EstimatedReward:
    interval = figure.interval and with_unseen(figure.value, figure.interval, reward, weights)
    return EstimatedReward(value=figure.value, interval=interval)


def _outcome(difference: EstimatedReward) -> _Outcome:
    """A target that is the logger differs from it by rounding alone, which is no difference."""
    assert difference.interval is not None
    low, high = difference.interval
    return "better" if low > 1e-12 else "worse" if high < -1e-12 else "inconclusive"


def _sentence(
    target: Target,
    behaviour: Behaviour,
    outcome: _Outcome,
    earned: EstimatedReward,
    logged: EstimatedReward,
    gain: EstimatedReward,
) -> str:
    assert gain.interval is not None
    opening, replay = "On this log", behaviour.replay
    if replay:
        opening = f"Over a user's first {replay.kept_per_user:,.0f} tips or so"
    elif behaviour.follows_history:
        opening = "Knowing each user's logged history"
    # Click rates and the like need more decimals to show two digits.
    size = max(abs(earned.value), abs(logged.value))
    digits = 1 - math.floor(math.log10(size)) if 1e-9 < size < 0.01 else None
    low, high = (signed(end, digits) for end in gain.interval)
    whose = "the logger earns over as many" if replay else "was logged"
    return (
        f"{opening}, {target.label} would earn about {number(earned.value, digits)} a decision, "
        f"{_COMPARISONS[outcome]} the {number(logged.value, digits)} that {whose} "
        f"(95% interval of the difference: {low} to {high})."
    )
