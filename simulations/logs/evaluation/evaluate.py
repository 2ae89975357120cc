"""From a log and a target to the answer."""

import math
from typing import Literal

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.figures import number, signed
from simulations.logs.evaluation import diagnostics, reward_model
from simulations.logs.evaluation.records import (
    ESTIMATORS,
    EstimatedReward,
    Estimator,
    OffPolicyResult,
    Replay,
    Target,
)
from simulations.logs.evaluation.replay import Progress
from simulations.logs.evaluation.requirements import why_not_evaluable
from simulations.logs.evaluation.support import check_support
from simulations.logs.evaluation.targets import behaviour_of
from simulations.logs.importer.log import Log
from simulations.stats.off_policy import Resampled, effective_size, estimate

_Outcome = Literal["better", "worse", "inconclusive", "unanswerable"]

# Beyond this, a sum of squares could overflow.
_LARGEST = 1e50
_COMPARISONS = {"better": "more than", "worse": "less than", "inconclusive": "which cannot be told from"}
_ADVICE = {
    "better": "Try it on a share of real users before it replaces the logged policy.",
    "worse": "Keep the logged policy.",
    "inconclusive": "If a difference within the interval would matter, log more decisions.",
}


def evaluate(
    log: Log, target: Target, seed: int = 0, progress: Progress = lambda share: None
) -> OffPolicyResult:
    """The same arguments give the same answer. Raises `InvalidInput` where none can be given."""
    if reason := why_not_evaluable(log):
        raise InvalidInput({"": reason})
    assert log.propensity is not None
    if log.propensity.min() < 1 / _LARGEST or np.abs(log.reward).max() > _LARGEST:
        raise InvalidInput({"": "A propensity is too near to 0, or a reward too large, to compute with."})

    playing, folding, resampling = np.random.default_rng(seed).spawn(3)
    user = np.arange(len(log)) if log.user is None else np.unique(log.user.codes, return_inverse=True)[1]
    behaviour = behaviour_of(target, log, user, playing, lambda share: progress(0.6 * share))
    warnings = check_support(behaviour, log)
    weights = behaviour.chance / log.propensity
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

    figures = estimate(log.reward, weights, user, predictions, resampling)
    # With equal weights the target is the logger, and a model could only add noise.
    headline: Estimator = "dr" if predictions and np.ptp(weights) > 1e-9 else "snips"
    estimates = {name: _figure(figures[name]) for name in ESTIMATORS if name in figures}
    logged, difference = _figure(figures["logged"]), _figure(figures[headline] - figures["logged"])
    mean_weight = _figure(figures["weight"], 0.99)
    known_user = None if log.user is None else user
    doubts = diagnostics.doubts(weights, log.reward, known_user, mean_weight, behaviour)

    outcome: _Outcome
    if grave := next((doubt for doubt in doubts if doubt.because), None):
        outcome, advice = "unanswerable", grave.advice
        sentence = f"This log cannot answer the question of what {target.label} would earn: {grave.because}."
    else:
        outcome = _outcome(difference)
        sentence = _sentence(target, behaviour.replay, outcome, estimates[headline], logged, difference)
        advice = _ADVICE[outcome]
        if np.allclose(weights, 1):
            advice = "The target acts just as the logger did. Evaluate another policy."
        elif behaviour.replay and outcome != "better":
            advice = "It may do better with more to learn from: fit a scenario to the log, and run it there."

    return OffPolicyResult(
        target=target,
        seed=seed,
        outcome=outcome,
        sentence=sentence,
        advice=advice,
        warnings=(*(doubt.warning for doubt in doubts), *warnings, *behaviour.warnings),
        notes=tuple(notes),
        rows=len(log),
        users=None if log.user is None else int(user.max()) + 1,
        logged=logged,
        estimates=estimates,
        headline=headline,
        difference=difference,
        effective_sample_size=effective_size(weights),
        mean_weight=mean_weight,
        largest_weight=float(weights.max()),
        weights=diagnostics.histogram(weights),
        replay=behaviour.replay,
    )


def _figure(resampled: Resampled, level: float = 0.95) -> EstimatedReward:
    return EstimatedReward(value=resampled.value, interval=resampled.interval(level))


def _outcome(difference: EstimatedReward) -> _Outcome:
    """A target that is the logger differs from it by rounding alone, which is no difference."""
    assert difference.interval is not None
    low, high = difference.interval
    return "better" if low > 1e-12 else "worse" if high < -1e-12 else "inconclusive"


def _sentence(
    target: Target,
    replay: Replay | None,
    outcome: _Outcome,
    earned: EstimatedReward,
    logged: EstimatedReward,
    gain: EstimatedReward,
) -> str:
    assert gain.interval is not None
    opening = f"Over a user's first {replay.kept_per_user:,.0f} tips or so" if replay else "On this log"
    # Click rates and the like need more decimals to show two digits.
    size = max(abs(earned.value), abs(logged.value))
    digits = 1 - math.floor(math.log10(size)) if 1e-9 < size < 0.01 else None
    low, high = (signed(end, digits) for end in gain.interval)
    return (
        f"{opening}, {target.label} would earn about {number(earned.value, digits)} a decision, "
        f"{_COMPARISONS[outcome]} the {number(logged.value, digits)} that was logged "
        f"(95% interval of the difference: {low} to {high})."
    )
