"""Whether a policy's mean has fallen from earlier nights, and whether it has come back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from simulations.stats.estimate import Estimate

REGRESSION_ALPHA = 0.001
NIGHTS_COMPARED = 7
DRIFT_ALPHA = 0.01
_POWER = 0.8
_RISE_ALPHA = 0.05
# How much of a fall must be won back. Without it, a fall near the threshold would come and go by chance.
_WON_BACK = 0.75


@dataclass(frozen=True)
class Fall:
    usual: float
    nights: int  # on which `usual` rests
    p_value: float  # one-sided, corrected for the number of policies
    in_regression: bool
    detectable: float | None  # the fall that is caught on four nights in five


def assess_fall(tonight: Estimate, earlier: Sequence[tuple[Estimate, bool]], n_policies: int) -> Fall | None:
    """`earlier` has each comparable night, newest first, and whether it was in regression.

    Those that were are left out of the usual level, so a lasting fall never becomes it.
    """
    healthy = [night for night, fallen in earlier if not fallen][:NIGHTS_COMPARED]
    if not healthy:
        return None
    users = sum(night.n for night in healthy)
    usual = Estimate.stratified([(night.n / users, night) for night in healthy])
    p_value = min(1.0, p_below(tonight, usual) * n_policies)

    first_fallen = None
    for night, fallen in earlier:
        if not fallen:
            break
        first_fallen = night
    still_down = first_fallen is not None and not _is_back(tonight, first_fallen, usual)
    in_regression = p_value < REGRESSION_ALPHA or still_down
    return Fall(usual.mean, len(healthy), p_value, in_regression, _detectable(tonight, usual, n_policies))


def _detectable(tonight: Estimate, usual: Estimate, n_policies: int) -> float | None:
    """By the normal approximation, which is hopeful below about 50 users."""
    if not (tonight.standard_error and usual.standard_error):
        return None
    errors = float(ndtri(_POWER) - ndtri(REGRESSION_ALPHA / n_policies))
    return errors * math.hypot(tonight.standard_error, usual.standard_error)


def _is_back(tonight: Estimate, fallen: Estimate, usual: Estimate) -> bool:
    """A night too small to show anything is no recovery."""
    won_back = tonight.mean - fallen.mean >= _WON_BACK * (usual.mean - fallen.mean)
    return won_back and p_below(fallen, tonight) < _RISE_ALPHA


def p_below(ours: Estimate, theirs: Estimate) -> float:
    """Welch's one-sided test of independent means."""
    parts = [((each.standard_error or 0) ** 2, each.degrees_of_freedom) for each in (ours, theirs)]
    variance = sum(part for part, _ in parts)
    if not variance:
        return 1.0
    freedom = 1 / sum((part / variance) ** 2 / own for part, own in parts if part)
    return float(stdtr(freedom, (ours.mean - theirs.mean) / math.sqrt(variance)))


def drift(now: Sequence[float | None], reference: Sequence[float | None], n_services: int) -> float | None:
    """The mean change in the same users' rewards, if it is significant. None stands for a failed user."""
    pairs = zip(now, reference, strict=False)
    changes = np.array([new - old for new, old in pairs if new is not None and old is not None])
    if len(changes) < 2:
        return None
    error = float(changes.std(ddof=1)) / math.sqrt(len(changes))
    estimate = Estimate(len(changes), float(changes.mean()), error)
    return estimate.mean if estimate.p_value * n_services < DRIFT_ALPHA else None
