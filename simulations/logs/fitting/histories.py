"""A log as users' histories, and their split into those that fit, choose and check."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import Feature
from policies.algorithms.rewards import MAX_DWELL_MS, Action
from policies.algorithms.situation import Situation
from simulations.logs.fitting.cells import cells_of
from simulations.logs.fitting.requirements import MIN_USERS, REWARDS, bands_of_rewards
from simulations.logs.importer.log import Log, Tips

MAX_DECISIONS = 200_000
# With a team's own features, nearly every decision is a cell by itself.
MAX_DECISIONS_WITH_FEATURES = 60_000
MAX_USERS = 10_000
MAX_DECISIONS_PER_USER = MAX_DECISIONS // MIN_USERS // 4
HELD_OUT = 0.2  # to check, and as many again to choose the number of personas


@dataclass(frozen=True)
class Histories:
    """Some users' decisions, user by user and in time order. Each array is [decision]."""

    rows: Ints  # where each stands in the log
    user: Ints  # from 0
    step: Ints  # how many of the user's decisions came before
    cell: Ints
    cells: Situation  # each cell as a user with one candidate
    tips: Tips | None
    hour: Ints | None
    action: Ints
    # The reward band, and [2, decision] the shortest and longest that the dwell can have been.
    band: Ints | None
    dwell_ms: Floats | None

    @property
    def n_users(self) -> int:
        return int(self.user[-1]) + 1

    def __len__(self) -> int:
        return len(self.user)


def histories_of(log: Log, users: Ints, own: Mapping[str, Feature] | None = None) -> Histories:
    """`users` are codes of a log that can be fitted, and `own` the features besides the default ones."""
    assert log.user is not None
    rows = np.flatnonzero(np.isin(log.user.codes, users))
    rows = rows[np.lexsort((rows if log.time is None else log.time[rows], log.user.codes[rows]))]
    _, first, user = np.unique(log.user.codes[rows], return_index=True, return_inverse=True)
    step = np.arange(len(rows)) - first[user]
    rows, user, step = (each[step < MAX_DECISIONS_PER_USER] for each in (rows, user, step))

    tips, hour = log.tip and log.tip.take(rows), None if log.hour is None else log.hour[rows]
    cell, cells = cells_of(log, rows, own or {})
    return Histories(rows, user, step, cell, cells, tips, hour, *_reactions(log, rows))


def _reactions(log: Log, rows: Ints) -> tuple[Ints, Ints | None, Floats | None]:
    if log.reaction is not None and log.dwell_ms is not None:
        action, dwell = log.reaction[rows], log.dwell_ms[rows]
        return action, REWARDS.bands(action, dwell), np.array([dwell, dwell + 1.0])
    if (bands := bands_of_rewards(log)) is not None:
        band = bands[rows]
        edges = np.array([-1, *REWARDS.edges_ms, MAX_DWELL_MS]) + 1.0
        among_done = np.maximum(band - Action.DONE, 0)
        return np.minimum(band, Action.DONE), band, np.array([edges[among_done], edges[among_done + 1]])
    assert log.reaction is not None
    return log.reaction[rows], None, None


def split_users(log: Log, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """The codes of those who fit, choose and check. Of a large log, they are a sample."""
    assert log.user is not None
    decisions = np.minimum(np.bincount(log.user.codes), MAX_DECISIONS_PER_USER)
    users = random.permutation(np.flatnonzero(decisions))[:MAX_USERS]
    most = MAX_DECISIONS_WITH_FEATURES if log.action_features or log.context_headers else MAX_DECISIONS
    users = users[np.cumsum(decisions[users]) <= most]
    held_out = round(HELD_OUT * len(users))
    return users[2 * held_out :], users[held_out : 2 * held_out], users[:held_out]
