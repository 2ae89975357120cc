"""What a playbook would have picked in the contrasted episodes, and what that would have been worth."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.playbook import Rule
from policies.algorithms.situation import Situation
from simulations.engine.draws import Draws
from simulations.records.tasks import Tasks
from simulations.tuning.cycle.conditions import windows
from simulations.tuning.cycle.interfaces import ContrastedEpisodes
from simulations.tuning.cycle.tastes import N_KINDS, N_TIMES, TRAITS, FittedTastes, kind_of, time_of


class Forecaster:
    """A forecast is [2, persona, ...]: the gain over the present playbook, and that estimate's variance.

    The gain is per tip shown to anyone, so the personas' gains add up to the whole.
    """

    def __init__(self, spec: PolicySpec, evidence: ContrastedEpisodes, tastes: FittedTastes) -> None:
        self.tastes = tastes
        tasks = Tasks(np.hstack(list(evidence.tasks)))  # [candidate, decision]
        situation = _situation(evidence.hour.ravel(), evidence.weekday.ravel(), tasks)
        self._kept = cache(lambda rule: rule.matches(situation) == (rule.verb == "prefer"))
        self._between = lru_cache(32)(self._without_and_with)
        self._everything = np.ones(tasks.codes.shape, bool)
        # The largest of a decision's codes is that of the base's favourite, and tells its kind.
        self._codes = (_preference_ranks(spec, evidence) * N_KINDS + kind_of(tasks)).astype(np.uint16)
        cell = tastes.persona * N_TIMES + time_of(evidence.hour, evidence.weekday)
        self._cell = cell.ravel() * N_KINDS
        self._present = self._picks(spec.playbook, self._everything)

    def of(self, rules: Sequence[Rule]) -> Floats:
        forecast: Floats = self._by_time(self._picks(rules, self._everything)).sum(axis=-1)
        return forecast

    def at_all_times(self, timeless: Sequence[Rule], before: Sequence[Rule], after: Sequence[Rule]) -> Floats:
        """With each timeless rule, in each window, between the others: [2, persona, rule, window]."""
        without, always = self._between(tuple(timeless), tuple(before), tuple(after))
        forecast: Floats = (always - without) @ windows()[1].T
        forecast += without.sum(axis=-1, keepdims=True)
        return forecast

    def _without_and_with(
        self, timeless: Sequence[Rule], before: Sequence[Rule], after: Sequence[Rule]
    ) -> tuple[Floats, Floats]:
        """Both are [2, persona, timeless rule, time]."""
        eligible = self._narrowed(before, self._everything)
        without = self._by_time(self._picks(after, eligible))[:, :, np.newaxis]
        always = self._by_time(np.stack([self._picks((rule, *after), eligible) for rule in timeless]))
        return without, always.swapaxes(1, 2)

    def _narrowed(self, rules: Sequence[Rule], eligible: Bools) -> Bools:
        """As `playbook.narrow`, without testing a rule's conditions again for each of its many trials."""
        for rule in rules:
            kept = eligible & self._kept(rule)
            eligible = kept | (eligible & ~kept.any(axis=0))
        return eligible

    def _picks(self, rules: Sequence[Rule], eligible: Bools) -> Floats:
        """The traits of the tips that would be picked, summed: [persona, time, trait]."""
        kind = (self._codes * self._narrowed(rules, eligible)).max(axis=0) % N_KINDS
        shape = (len(self.tastes.worth), N_TIMES, N_KINDS)
        counts = np.bincount(self._cell + kind, minlength=int(np.prod(shape)))
        traits: Floats = counts.reshape(shape) @ TRAITS / len(kind)
        return traits

    def _by_time(self, picks: Floats) -> Floats:
        shift = picks - self._present
        weighed = (shift[..., np.newaxis, :] @ self.tastes.covariance)[..., 0, :]
        return np.stack([(shift * self.tastes.worth).sum(axis=-1), (shift * weighed).sum(axis=-1)])


def _situation(hour: Ints, weekday: Ints, tasks: Tasks) -> Situation:
    return Situation(hour, weekday, tasks.priority, tasks.overdue, tasks.age_days)


def _preference_ranks(spec: PolicySpec, evidence: ContrastedEpisodes) -> Ints:
    """The order in which the base policy would take the candidates, its last as 0: [candidate, decision].

    It learns from each episode's first attempt as it goes.
    """
    base = spec.with_rules(()).build()
    n_rounds, n_candidates, n_episodes = evidence.tasks.shape
    everyone = np.arange(n_episodes)
    state, draws = base.start(n_episodes), Draws(0, "liking", everyone)
    liking = np.zeros(evidence.tasks.shape, np.intp)
    for now in range(n_rounds):
        situation = _situation(evidence.hour[now], evidence.weekday[now], Tasks(evidence.tasks[now]))
        noise = draws.noise(now)
        for place in range(n_candidates - 1, 0, -1):
            choice = base.choose(state, situation, liking[now] == 0, noise)
            liking[now, choice.position * choice.ok, everyone] = place
        position, reward = evidence.position[0, now], evidence.reward[0, now]
        judged = ~np.isnan(reward)
        base.learn(state, situation, position * judged, np.nan_to_num(reward), judged)
    return np.hstack(list(liking))
