"""What a log must hold for a scenario to be fitted to it."""

import numpy as np

from policies.algorithms.arrays import Ints
from policies.algorithms.rewards import Action, RewardTable
from simulations.logs.catalogue import catalogue_rows
from simulations.logs.importer.log import Log
from simulations.records.tasks import TITLE_SLOTS

MIN_USERS = 100
MIN_DECISIONS = 500
# A log does not say which table made its rewards, so a fitted scenario has the standard one.
REWARDS = RewardTable()


def without_gaps(log: Log) -> Log:
    """Less the decisions that lack a reaction or a dwell time, where the others have one."""
    for part in ("reaction", "dwell_ms"):
        if (values := getattr(log, part)) is not None and (values < 0).any():
            log = log.take(values >= 0)
    return log


def why_not_fittable(log: Log) -> str | None:
    """Sentences that name all that is missing."""
    log, lacks = without_gaps(log), []
    if log.user is None:
        lacks.append("It has no user ids, and personas are kinds of users.")
    elif (n_users := np.count_nonzero(np.bincount(log.user.codes))) < MIN_USERS:
        lacks.append(f"It needs {MIN_USERS} users, so that some can be held out, and has {n_users}.")
    if len(log) < MIN_DECISIONS:
        lacks.append(f"It needs {MIN_DECISIONS} decisions, and has {len(log)}.")
    if log.tip is None and not log.action_features and catalogue_rows(log, log.action) is None:
        lacks.append(
            "It does not describe what was shown, by features of the actions or by naming each as one of "
            f"2 to {TITLE_SLOTS}."
        )
    if log.reaction is None and bands_of_rewards(log) is None:
        lacks.append(
            "It does not say whether each tip was done, snoozed or dismissed, and its rewards are not "
            "those of the reward table, which would tell."
        )
    return " ".join(["A scenario cannot be fitted to this log.", *lacks]) if lacks else None


def bands_of_rewards(log: Log) -> Ints | None:
    """Each decision's reward band, if every reward is one of the table's and fits any logged reaction."""
    bands = np.full(len(log), -1, np.int8)
    for band, value in enumerate(REWARDS.values):
        bands[np.abs(log.reward - value) < 1e-6] = band
    if (bands < 0).any():
        return None
    if log.reaction is not None and (np.minimum(bands, Action.DONE) != log.reaction).any():
        return None
    return bands
