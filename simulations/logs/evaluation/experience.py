"""How much a logger had learned about its users, so that a replayed policy meets it on equal terms."""

import numpy as np
from scipy.special import bdtrc

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats, Ints
from simulations.logs.importer.log import Log
from simulations.stats.off_policy import Handicap


def steps(log: Log, user: Ints) -> Ints:
    """For each decision, how many of its user's come before it."""
    order, lengths = np.lexsort((user,) if log.time is None else (log.time, user)), np.bincount(user)
    step = np.empty(len(log), int)
    step[order] = np.arange(len(log)) - (np.cumsum(lengths) - lengths).repeat(lengths)
    return step


def without_head_start(log: Log) -> tuple[Log, tuple[str, ...]]:
    """The decisions before which the logger had learned from nothing but this log, and any warning."""
    if log.earlier_rewards is None or log.user is None:
        return log, ()
    fair = log.earlier_rewards <= steps(log, log.user.codes)
    if fair.all():
        return log, ()
    cause = "the logger had learned from rewards that this log lacks, and a replay starts from nothing"
    if not fair.any():
        advice = "Take the log from an earlier day, or from any policy, or compare the two in a trial."
        raise InvalidInput({"": f"For every user, {cause}. {advice}"})
    return log.take(fair), (f"Left out: {(~fair).sum():,} of {len(log):,} decisions, for which {cause}.",)


def may_have_head_start(log: Log, user: Ints) -> bool:
    """A file does not say. But a logger that picks evenly at first made no use of anything it knew."""
    assert log.propensity is not None
    assert log.candidates is not None
    if log.earlier_rewards is not None:
        return False
    evenly = np.isclose(log.propensity * log.candidates.counts, 1, rtol=0.05)
    return bool(evenly[steps(log, user) == 0].mean() < 0.95)


def handicap(log: Log, user: Ints, share_kept: float) -> Handicap:
    """A user's nth decision counts for as long as replay can be expected to stay at its nth tip."""
    assert log.propensity is not None
    assert log.candidates is not None
    early: Floats = bdtrc(steps(log, user), np.bincount(user)[user], share_kept) / share_kept
    return Handicap(early, uniform=1 / (log.propensity * log.candidates.counts))
