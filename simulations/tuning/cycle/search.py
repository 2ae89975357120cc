"""The default proposer: a search for the few edits that help most on average and harm no persona."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oo_admin.figures import signed
from policies.algorithms.arrays import Floats
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.playbook import MAX_RULES, Rule, conflict
from simulations.tuning.cycle.conditions import ALWAYS, at_times
from simulations.tuning.cycle.forecasts import Forecaster
from simulations.tuning.cycle.interfaces import ContrastedEpisodes
from simulations.tuning.cycle.records import Edit, Proposal
from simulations.tuning.cycle.tastes import learn_tastes

# A climb makes one pass over the edits for each weight on a persona's squared loss. A rule that hurts one
# persona is often made good by another, so the first passes must tolerate harm. Too much of that leaves
# harm that no single step can undo, so there are several climbs, which end on the same weight.
CLIMBS = ((10, 60, 300, 1000), (30, 150, 1000), (100, 1000, 1000))
# Standard errors taken off the gain, for having tried so many rules.
CAUTION = 3.5
# What each condition must add: a share of the whole gain, to be worth reading, and some standard errors,
# not to be luck. An edit counts as two more conditions.
READING_COST, LUCK_COST, EDIT_SIZE = 0.01, 0.15, 2
# Choices whose worth is within this many standard errors are as good as each other.
CLOSE = 2.0
_RULES_TRIED_FOR_CONFLICT = 100
_ONE_TIP = (
    " The search’s forecast assumes that a pick has no later effect, which is not so where users remember."
)


@dataclass(frozen=True)
class StatisticalProposer:
    spec: PolicySpec

    def propose(self, evidence: ContrastedEpisodes) -> Proposal:
        search = _Search(self.spec.playbook, Forecaster(self.spec, evidence, learn_tastes(evidence)))
        moves = search.best_moves(evidence.edit_budget)
        caveat = _ONE_TIP if evidence.users_remember else ""
        if not moves:
            return Proposal(note=f"No rule stood out from luck and spared every persona.{caveat}")
        return Proposal(edits=tuple(search.explained(move, moves, caveat) for move in moves))


@dataclass(frozen=True)
class _Move:
    old: Rule | None
    new: Rule | None
    n_conditions: float = 0


def _size(moves: Sequence[_Move]) -> float:
    return sum(EDIT_SIZE + move.n_conditions for move in moves)


class _Search:
    def __init__(self, playbook: Sequence[Rule], forecaster: Forecaster) -> None:
        self.playbook, self.forecaster, self.space = playbook, forecaster, forecaster.space
        self.shares = np.bincount(forecaster.tastes.persona) / len(forecaster.tastes.persona)
        self.harm_weight = CLIMBS[0][0]

    def best_moves(self, budget: int) -> list[_Move]:
        moves = self._best([[], *(self._climb(weights, budget) for weights in CLIMBS)])
        # Several moves are left as they are, because their times are what balances their harm.
        return [self._with_clearest_times(moves[0])] if len(moves) == 1 else moves

    def _climb(self, harm_weights: Sequence[int], budget: int) -> list[_Move]:
        """Each pass reconsiders every move in the light of the others, and then fills the budget."""
        moves: list[_Move] = []
        for self.harm_weight in harm_weights:
            for place in range(budget):
                earlier, later = moves[:place], moves[place + 1 :]
                options = [[*earlier, move, *later] for move in self._promising(earlier, later)]
                moves = self._best([moves, earlier + later, *options])
                if place >= len(moves):
                    break
        return moves

    def _with_clearest_times(self, move: _Move) -> _Move:
        """An hour at which a rule does nothing costs nothing, so luck decides whether the rule covers it.

        Of the times that are about as good, this takes those at which the gain stands out most.
        """
        if move.new is None:
            return move
        rules = self._rules([move])
        index = rules.index(move.new)
        timeless = at_times(move.new, ALWAYS)
        forecast = self.forecaster.at_all_times([timeless], rules[:index], rules[index + 1 :])[:, :, 0]
        gain, error = forecast[0].sum(axis=0), np.sqrt(np.abs(forecast[1].sum(axis=0)))
        worth = self._worth(forecast, _size([move]))
        close = worth >= worth.max() - CLOSE * error[worth.argmax()]
        clarity = np.divide(gain, error, out=np.zeros_like(gain), where=close & (error > 0))
        rule = at_times(timeless, self.space.windows[clarity.argmax()])
        sharper = replace(move, new=rule)
        return sharper if rule not in self.playbook and self._can_stand([sharper]) else move

    def explained(self, move: _Move, moves: Sequence[_Move], caveat: str) -> Edit:
        tastes = self.forecaster.tastes
        others = self._rules([other for other in moves if other is not move])
        gains = self.forecaster.of(self._rules(moves))[0] - self.forecaster.of(others)[0]
        rationale = (
            f"Contrasting the attempts at {len(tastes.persona):,} episodes, this edit is worth about "
            f"{signed(gains.sum())} reward per tip{' beside the others' * (len(moves) > 1)}."
        )
        if len(gains) > 1:
            own = gains / self.shares
            rationale += f" By persona, that ranges from {signed(own.min())} to {signed(own.max())}."
            if gains.sum() < 0:
                rationale += " It is there to offset the harm that the others would do to a persona."
        return Edit(
            kind="add" if move.old is None else "delete" if move.new is None else "replace",
            rule=None if move.new is None else str(move.new),
            old=None if move.old is None else str(move.old),
            rationale=rationale + caveat,
        )

    def _best(self, options: Sequence[list[_Move]]) -> list[_Move]:
        return max(options, key=self._merit)

    def _merit(self, moves: Sequence[_Move]) -> float:
        if not self._can_stand(moves):
            return -np.inf
        return float(self._worth(self.forecaster.of(self._rules(moves)), _size(moves)))

    def _worth(self, forecast: Floats, size: Floats | float) -> Floats:
        gains, variances = forecast
        gain, error = gains.sum(axis=0), np.sqrt(np.abs(variances.sum(axis=0)))
        losses = np.minimum(gains, 0)
        # Each persona counts alike, however rare, as at the gate.
        harm = np.tensordot(self.shares**-2.0, losses**2, 1) / (len(gains) * self.forecaster.tastes.noise)
        cost = size * (READING_COST * np.abs(gain) + LUCK_COST * error)
        worth: Floats = gain - cost - CAUTION * error - self.harm_weight * harm
        return worth

    def _promising(self, earlier: list[_Move], later: list[_Move]) -> Iterator[_Move]:
        """Between these moves: the best addition, and the least useful rule's deletion and replacement."""
        moves = earlier + later
        rules = self._rules(moves)
        place = len(rules) - sum(move.old is None for move in later)
        yield from self._best_rule(moves, None, rules[:place], rules[place:])
        if untouched := [old for old in self.playbook if old in rules]:
            old = max(untouched, key=lambda rule: self._merit([*moves, _Move(rule, None)]))
            yield _Move(old, None)
            place = rules.index(old)
            yield from self._best_rule(moves, old, rules[:place], rules[place + 1 :])

    def _best_rule(
        self, moves: list[_Move], old: Rule | None, before: list[Rule], after: list[Rule]
    ) -> Iterator[_Move]:
        size = _size(moves) + EDIT_SIZE + self.space.n_conditions
        merit = self._worth(self.forecaster.at_all_times(self.space.timeless_rules, before, after), size)
        for index in np.argsort(-merit, axis=None)[:_RULES_TRIED_FOR_CONFLICT].tolist():
            which, when = divmod(index, merit.shape[1])
            rule = at_times(self.space.timeless_rules[which], self.space.windows[when])
            if rule not in self.playbook and not conflict(rule, [*before, *after]):
                yield _Move(old, rule, self.space.n_conditions[which, when])
                return

    def _rules(self, moves: Sequence[_Move]) -> list[Rule]:
        changed = {move.old: move.new for move in moves}
        rules = [changed.get(rule, rule) for rule in self.playbook]
        return [rule for rule in (*rules, *(move.new for move in moves if move.old is None)) if rule]

    def _can_stand(self, moves: Sequence[_Move]) -> bool:
        """As the guardrail will see them: one after another."""
        for count, move in enumerate(moves, start=1):
            others = self._rules(moves[:count])
            if move.new:
                others.remove(move.new)
                if len(others) >= MAX_RULES or conflict(move.new, others):
                    return False
        return True
