"""A contrast round by round, as a page and a model are shown it."""

from collections.abc import Iterator
from dataclasses import dataclass

from policies.algorithms.feature_list import Value
from simulations.tuning.cycle.records import Attempt, Contrast, ContrastedPick


@dataclass(frozen=True)
class Side:
    pick: ContrastedPick | None
    features: dict[str, Value]  # those of the moment that differ between the attempts
    has_left: bool

    @property
    def why_no_pick(self) -> str:
        return "the user had left" if self.has_left else "no task was waiting"


@dataclass(frozen=True)
class ContrastedRound:
    hour: int
    day_of_week: int
    features: dict[str, Value]
    sides: tuple[Side, Side]  # the best attempt's, and the worst's

    @property
    def best_earned_more(self) -> bool:
        best, worst = (side.pick for side in self.sides)
        return best is not None and worst is not None and best.reward > worst.reward


def contrasted_rounds(contrast: Contrast) -> Iterator[ContrastedRound]:
    """Those in which either attempt had a tip."""
    for round_, both in enumerate(zip(contrast.best.picks, contrast.worst.picks, strict=True)):
        if picks := [pick for pick in both if pick]:
            first, last = picks[0], picks[-1]
            shared = {name: each for name, each in first.features.items() if last.features[name] == each}
            sides = _side(contrast.best, round_, shared), _side(contrast.worst, round_, shared)
            yield ContrastedRound(first.hour, first.day_of_week, shared, sides)


def _side(attempt: Attempt, round_: int, shared: dict[str, Value]) -> Side:
    pick = attempt.picks[round_]
    own = {name: each for name, each in pick.features.items() if name not in shared} if pick else {}
    return Side(pick, own, has_left=round_ >= len(attempt.picks) - attempt.rounds_gone)
