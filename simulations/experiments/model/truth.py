"""How near a fit came, where the truth is known."""

import numpy as np
from pydantic import BaseModel

from policies.algorithms.arrays import Floats
from simulations.experiments.model.posterior import LEVEL, Posterior, interval


class TruthMetrics(BaseModel, frozen=True):
    rmse: float  # of the lifts, over visitors and arms
    constant_rmse: float  # what the best single lift for each arm would have scored
    coverage: float  # the share of true lifts inside their intervals
    best_share: float  # the share of visitors given their best arm
    oracle_gap: float  # the outcome lost per visitor, against giving each their best arm


def true_lifts(truth: Floats) -> Floats:
    """From expected outcomes [visitor, arm] to [visitor, arm after the control]."""
    return truth[:, 1:] - truth[:, :1]


def against_truth(
    posterior: Posterior, truth: Floats, shares: Floats, nominal: float = LEVEL
) -> TruthMetrics:
    """`truth` holds expected outcomes and `shares` the allocation to judge. Both are [visitor, arm]."""
    lifts = true_lifts(truth)
    covered = []
    for arm, lift in enumerate(lifts.T, start=1):
        low, high = interval(posterior.lift(arm), nominal)
        covered.append((low <= lift) & (lift <= high))
    best = truth.max(axis=1, keepdims=True)
    return TruthMetrics(
        rmse=_root_mean_square(true_lifts(posterior.expected) - lifts),
        constant_rmse=_root_mean_square(lifts - lifts.mean(axis=0)),
        coverage=float(np.mean(covered)),
        best_share=float((shares * np.isclose(truth, best, rtol=1e-9, atol=0)).sum(axis=1).mean()),
        oracle_gap=float((shares * (best - truth)).sum(axis=1).mean()),
    )


def _root_mean_square(errors: Floats) -> float:
    return float(np.sqrt(np.square(errors).mean()))
