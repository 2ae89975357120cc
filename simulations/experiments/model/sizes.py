"""How many trees a forest has, and for how long it is sampled."""

from dataclasses import dataclass, replace
from typing import Literal

ForestName = Literal["auto", "small", "standard"]

MOST_VISITORS_FOR_STANDARD = 10_000
_FEWEST_EFFECT_TREES, _MOST_EFFECT_TREES = 0.7, 1.5  # as multiples of the usual number


@dataclass(frozen=True)
class ForestSize:
    baseline_trees: int
    effect_trees: int
    warm_start: int  # sweeps that grow every tree afresh; each of the last ones starts a chain
    burn_in: int  # this and the draws are shared between the chains
    draws: int
    chains: int = 1

    def kept_draws(self, keep_every: int) -> int:
        """After thinning, with as many from each chain."""
        return self.draws // (keep_every * self.chains) * self.chains


SMALL = ForestSize(baseline_trees=20, effect_trees=10, warm_start=15, burn_in=30, draws=100, chains=10)
STANDARD = ForestSize(baseline_trees=30, effect_trees=16, warm_start=15, burn_in=50, draws=150, chains=10)


def choose_size(
    forest: ForestName | ForestSize, n_visitors: int, evidence: float | None = None
) -> ForestSize:
    """`evidence` is the previous round's `Posterior.evidence`.

    The effect forest grows when lifts were seen to differ between visitors, and shrinks when they were not.
    """
    if isinstance(forest, ForestSize):
        size = forest
    elif forest == "standard" or (forest == "auto" and n_visitors <= MOST_VISITORS_FOR_STANDARD):
        size = STANDARD
    else:
        size = SMALL
    if evidence is None:
        return size
    multiple = min(max(evidence, _FEWEST_EFFECT_TREES), _MOST_EFFECT_TREES)
    return replace(size, effect_trees=round(size.effect_trees * multiple))
