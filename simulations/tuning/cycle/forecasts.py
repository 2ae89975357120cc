"""What a playbook would have picked in the contrasted episodes, and what that would have been worth."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.playbook import Rule
from policies.algorithms.situation import Situation
from simulations.engine.draws import Draws
from simulations.tuning.cycle.interfaces import ContrastedEpisodes
from simulations.tuning.cycle.tastes import FittedTastes


class Forecaster:
    """A forecast is [2, persona, ...]: the gain over the present playbook, and that estimate's variance.

    The gain is per tip shown to anyone, so the personas' gains add up to the whole.
    It takes the candidates as they were, and so assumes that a pick has no later effect.
    """

    def __init__(self, spec: PolicySpec, evidence: ContrastedEpisodes, tastes: FittedTastes) -> None:
        self.tastes, self.space = tastes, tastes.space
        situation = evidence.decisions
        # As bits, because there are hundreds of rules.
        self._kept = cache(lambda rule: np.packbits(rule.matches(situation) == (rule.verb == "prefer")))
        self._between = lru_cache(32)(self._without_and_with)
        self._everything, self._n_tips = _offered(situation), int(situation.gets_a_tip.sum())
        # The largest of a decision's codes is that of the base's favourite, and tells its kind.
        ranks = _preference_ranks(spec, evidence)
        self._codes = (ranks * self.space.n_kinds + self.space.kind_of(situation)).astype(np.uint16)
        self._cell = tastes.cell * self.space.n_kinds
        self._present = self._picks(spec.playbook, self._everything)

    def of(self, rules: Sequence[Rule]) -> Floats:
        forecast: Floats = self._by_time(self._picks(rules, self._everything)).sum(axis=-1)
        return forecast

    def at_all_times(self, timeless: Sequence[Rule], before: Sequence[Rule], after: Sequence[Rule]) -> Floats:
        """With each timeless rule, in each window, between the others: [2, persona, rule, window]."""
        without, always = self._between(tuple(timeless), tuple(before), tuple(after))
        forecast: Floats = (always - without) @ self.space.covered.T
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
            kept = eligible & np.unpackbits(self._kept(rule), count=eligible.size).view(bool).reshape(
                eligible.shape
            )
            eligible = kept | (eligible & ~kept.any(axis=0))
        return eligible

    def _picks(self, rules: Sequence[Rule], eligible: Bools) -> Floats:
        """The traits of the tips that would be picked, summed: [persona, time, trait]."""
        kind = (self._codes * self._narrowed(rules, eligible)).max(axis=0) % self.space.n_kinds
        shape = (len(self.tastes.worth), self.space.n_times, self.space.n_kinds)
        counts = np.bincount(self._cell + kind, minlength=int(np.prod(shape)))
        traits: Floats = counts.reshape(shape) @ self.space.traits / self._n_tips
        return traits

    def _by_time(self, picks: Floats) -> Floats:
        shift = picks - self._present
        weighed = (shift[..., np.newaxis, :] @ self.tastes.covariance)[..., 0, :]
        return np.stack([(shift * self.tastes.worth).sum(axis=-1), (shift * weighed).sum(axis=-1)])


def _offered(situation: Situation) -> Bools:
    return np.ones(situation.priority.shape, bool) if situation.offered is None else situation.offered


def _preference_ranks(spec: PolicySpec, evidence: ContrastedEpisodes) -> Ints:
    """The order in which the base policy would take the candidates, its last as 0: [candidate, decision].

    It learns from each episode's first attempt as it goes.
    """
    base = spec.with_rules(()).build()
    (_, n_rounds, n_episodes), n_candidates = evidence.reward.shape, len(evidence.decisions.priority)
    everyone = np.arange(n_episodes)
    state, draws = base.start(n_episodes), Draws(0, "liking", everyone)
    liking = np.zeros((n_rounds, n_candidates, n_episodes), np.intp)
    for now in range(n_rounds):
        situation = evidence.situation(now)
        noise = draws.noise(now)
        for place in range(n_candidates - 1, 0, -1):
            waiting = (liking[now] == 0) & _offered(situation)
            has_more = waiting.any(axis=0)
            if not has_more.any():
                break
            # Every user must have a candidate. This one's pick is dropped.
            waiting[0] |= ~has_more
            choice = base.choose(state, situation, waiting, noise)
            liking[now, (choice.position * choice.ok)[has_more], everyone[has_more]] = place
        position, reward = evidence.position[0, now], evidence.reward[0, now]
        judged = ~np.isnan(reward)
        base.learn(state, situation, position * judged, np.nan_to_num(reward), judged)
    return np.hstack(list(liking))
