"""Whether the observed lift supports a graduation, allowing for every other chance that noise had."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from simulations.experiments.core.encoding import NumericCovariate
from simulations.experiments.core.observed import ObservedLift, observed_lift
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.report import Lift
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.tree import Leaf, PolicyTree

# For a whole experiment. The promise is 5%, and the rest is a margin for what is approximate here.
FALSE_GRADUATIONS = 0.04


@dataclass(frozen=True)
class ObservedCheck:
    pool: PooledRounds
    settings: Settings
    tree: PolicyTree

    def applied(self, lifts: Sequence[Lift], leaf: Leaf = ()) -> tuple[Lift, ...]:
        """The model's lifts in a leaf of the tree, by default everyone, with the observed ones."""
        checked = []
        for arm, lift in enumerate(lifts, start=1):
            observed = observed_lift(self.pool, arm, self.tree.members(leaf))
            supported = observed is not None and self._supports(observed, arm, leaf)
            checked.append(
                lift.model_copy(update={"observed": observed and observed.figure, "supported": supported})
            )
        return tuple(checked)

    def _supports(self, observed: ObservedLift, arm: int, leaf: Leaf) -> bool:
        """The lift must hold in the leaf, and survive the search: there, or in a simpler group around it.

        The tree may cut one real effect into several leaves, each too small to outweigh the search alone.
        """
        if observed.value <= self.settings.graduation_rule.min_lift or observed.low(self._risk) <= 0:
            return False
        return any(self._survives_search(arm, group) for group in {leaf, (), *((turn,) for turn in leaf)})

    def _survives_search(self, arm: int, group: Leaf) -> bool:
        observed = observed_lift(self.pool, arm, self.tree.members(group))
        return observed is not None and observed.low(self._risk / self._groups_like(group)) > 0

    @property
    def _risk(self) -> float:
        """One treatment's share in this round. The rounds in which one can graduate share it all out."""
        too_early = self.settings.graduation_rule.sustained_rounds - 1
        if (n_rounds := self.settings.schedule.n_rounds) is not None:
            # Successive looks overlap, which leaves room for segments. A single look needs that room too.
            parts = max(n_rounds - too_early, 2)
        else:
            look = max(int(self.pool.round_index[-1]) + 1 - too_early, 1)
            parts = look * (look + 1)
        return FALSE_GRADUATIONS / parts / (len(self.settings.treatments) - 1)

    def _groups_like(self, group: Leaf) -> int:
        """Roughly how many unlike groups the tree could have made with as many splits.

        A split has two sides. A number's many cuts give groups that mostly overlap, so they count as two.
        """
        features = self.pool.features
        splits = (features[turn.feature] for turn in group)
        sides = math.prod(
            4 if isinstance(each, NumericCovariate) and len(each.cuts) > 2 else 2 for each in splits
        )
        return math.comb(max(len(features), len(group)), len(group)) * sides
