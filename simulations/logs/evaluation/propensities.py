"""Whether a log's propensities can be true, given what it shows was chosen.

Take any group of candidates. Score a decision 0 if the choice fell outside the group, and otherwise
1 / (propensity × the group's size). However the logger adapts, true propensities give a score whose mean is
at most 1, and less if it could not choose some of the group. So only a group that is chosen too often tells
against them. The test is a bet on the score (Waudby-Smith and Ramdas, 2024), which holds for any skew.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from oo_admin.figures import number
from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.logs.evaluation.kinds import levels_of
from simulations.logs.importer.log import Log

# The chance at most that true propensities are called false.
_FALSE_ALARMS = 0.001
_STAKES = np.array([0.9, *0.5 ** np.arange(1, 16)])
_PERIODS = 4


@dataclass(frozen=True)
class _Groups:
    """Groups of candidates, of which a decision's choice is in one at most."""

    chosen: Ints  # [decision]: the group of the choice, or -1
    size: Ints | int  # [decision]: how many of that group were on offer
    offers: Ints  # [group]: the decisions in which it may have been on offer
    offered: Callable[[int], Bools]  # which those are
    name: Callable[[int], str]


def rounding(propensity: Floats) -> Floats:
    """How far each may be from the true one for having been written with few decimals."""
    decimals = next((n for n in (2, 3, 4) if np.allclose(propensity, propensity.round(n), 0, 1e-7)), 8)
    margin: Floats = np.clip(0.5 * 10.0**-decimals + 1e-9, 1e-3 * propensity, 0.05 * propensity)
    return margin


def contradiction(log: Log, user: Ints) -> str | None:
    """The plainest way in which the counts belie the propensities, as a sentence."""
    assert log.propensity is not None
    generous = log.propensity + rounding(log.propensity)
    for number_, groups in enumerate(_all_groups(log, user), start=1):
        score = np.where(groups.chosen < 0, 0, 1 / (generous * groups.size))
        # These shares of the false alarms add up to under 1, however many there are.
        level = _FALSE_ALARMS / (number_ * (number_ + 1) * len(groups.offers))
        if (group := _overchosen(groups, score, level)) is None:
            continue
        hit = groups.chosen == group
        if log.user is None or _holds_across_users(hit * score - groups.offered(group), user):
            return _evidence(groups.name(group), (log.propensity * groups.size)[hit], groups.offers[group])
    return None


def _evidence(name: str, chances: Floats, offers: int) -> str:
    """`chances` are what the log claims for a group, at each decision that chose from it."""
    chosen = f"{name} was chosen in {len(chances):,} of {offers:,} decisions"
    if np.ptp(chances) > 0.1 * chances.min():
        return f"{chosen}, with propensities so small that it would take about {(1 / chances).sum():,.0f}."
    expected = offers * chances.mean()
    return f"{chosen}, where the propensities expect about {number(expected, 0 if expected >= 10 else 1)}."


def _overchosen(groups: _Groups, score: Floats, level: float) -> int | None:
    offers, slots = groups.offers, groups.chosen + 1
    totals = np.bincount(slots, score, len(offers) + 1)[1:]
    rows = np.append(False, totals > offers + np.sqrt(offers))[slots]
    if not rows.any():
        return None
    suspects, slot = np.unique(groups.chosen[rows], return_inverse=True)
    misses, gain = offers[suspects] - np.bincount(slot), score[rows] - 1
    by_stake = [np.bincount(slot, np.log1p(each * gain)) + misses * math.log1p(-each) for each in _STAKES]
    wealth = logsumexp(by_stake, axis=0) - math.log(len(_STAKES))
    return int(suspects[wealth.argmax()]) if wealth.max() > -math.log(level) else None


def _holds_across_users(excess: Floats, user: Ints) -> bool:
    """A logger may draw once for each user, and their rows then repeat one piece of luck."""
    by_user = np.bincount(user, excess)
    return bool(by_user.sum() > 3 * math.sqrt(by_user @ by_user))


def _all_groups(log: Log, user: Ints) -> Iterator[_Groups]:
    if log.candidates is not None:
        yield from _among_candidates(log)
    elif log.action is not None:
        yield _actions_within(log, np.zeros(len(log), int), "")
        for header, column in log.context.items():
            yield _actions_within(log, levels_of(column), f"Among rows alike in '{header}', ")
        if log.time is not None:
            period = np.searchsorted(np.sort(log.time), log.time) * _PERIODS // len(log)
            yield _actions_within(log, period, "In one stretch of time, ")
    if log.action and log.user and log.time is not None:
        yield from _repeats(log, user)


def _actions_within(log: Log, stratum: Ints, where: str) -> _Groups:
    assert log.action is not None
    labels = log.action.labels
    cells, chosen = np.unique(stratum.astype(np.int64) * len(labels) + log.action.codes, return_inverse=True)
    strata, actions = np.divmod(cells, len(labels))
    return _Groups(
        chosen,
        1,
        np.bincount(stratum)[strata],
        lambda group: stratum == strata[group],
        lambda group: f"{where}{'the' if where else 'The'} action '{labels[actions[group]]}'",
    )


def _among_candidates(log: Log) -> Iterator[_Groups]:
    assert log.candidates is not None
    candidates, counts, starts = log.candidates, log.candidates.counts, log.candidates.offsets[:-1]

    def having(member: Bools, name: str) -> _Groups:
        size = np.add.reduceat(member, starts, dtype=np.int32)
        return _one_group(member[candidates.chosen_index], size > 0, name, np.maximum(size, 1))

    if log.action is not None:
        labels, listed = log.action.labels, candidates.action
        yield _Groups(
            log.action.codes,
            1,
            np.bincount(listed + 1, minlength=len(labels) + 1)[1:],
            lambda group: np.logical_or.reduceat(listed == group, starts),
            lambda group: f"The action '{labels[group]}'",
        )
    yield _Groups(
        candidates.chosen,
        1,
        len(log) - np.cumsum(np.bincount(counts))[:-1],
        lambda group: counts > group,
        lambda group: f"Candidate number {group + 1} of the list",
    )
    if (tips := candidates.tips) is not None:
        yield having(tips.overdue, "An overdue tip")
        yield having(~tips.overdue, "A tip that is not overdue")
        for values, extreme, name in (
            (tips.priority, np.maximum, "A tip of the highest priority on offer"),
            (tips.priority, np.minimum, "A tip of the lowest priority on offer"),
            (tips.age_days, np.maximum, "The oldest tip"),
            (tips.age_days, np.minimum, "The newest tip"),
        ):
            yield having(values == extreme.reduceat(values, starts).repeat(counts), name)
    always = np.ones(len(log), bool)
    yield _one_group(always, always, "One of the listed candidates", counts)


def _repeats(log: Log, user: Ints) -> Iterator[_Groups]:
    """A logger that learns each user's favourite can leave every action's count even."""
    assert log.action is not None
    assert log.time is not None
    order = np.lexsort((log.time, user))
    before, after = order[:-1], order[1:]
    follows, repeats = np.zeros((2, len(log)), bool)
    follows[after] = (user[before] == user[after]) & (log.time[before] < log.time[after])
    repeats[after] = follows[after] & (log.action.codes[before] == log.action.codes[after])
    # Users who never change were each given one action, by one draw.
    if repeats.sum() < follows.sum():
        yield _one_group(repeats, follows, "The same action as the user's last")


def _one_group(chosen: Bools, offered: Bools, name: str, size: Ints | int = 1) -> _Groups:
    return _Groups(chosen.astype(int) - 1, size, np.array([offered.sum()]), lambda _: offered, lambda _: name)
