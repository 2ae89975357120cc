"""A model's actions against the rule judge's, on the tips that the model judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.rewards import Action
from simulations.records.arrays import ArrayRecord

ACTIONS = tuple(reversed(Action))


@dataclass(frozen=True)
class Agreement(ArrayRecord):
    """Sums over judgments, each counted once however many policies shared it."""

    counts: Ints  # [persona, the rule judge's action, the model's action]
    # Of the rule judge's chances of the actions:
    chances: Floats  # [persona, action]
    squares: Floats  # [persona]
    largest: Floats  # [persona]

    @classmethod
    def blank(cls, n_personas: int) -> Self:
        n = len(Action)
        counts = np.zeros((n_personas, n, n), np.int64)
        return cls(counts, np.zeros((n_personas, n)), np.zeros(n_personas), np.zeros(n_personas))

    def count(self, persona: int, rule: int, model: int, chances: Floats) -> None:
        self.counts[persona, rule, model] += 1
        self.chances[persona] += chances
        self.squares[persona] += chances @ chances
        self.largest[persona] += chances.max()

    def __add__(self, other: Self) -> Self:
        theirs = other.arrays()
        return type(self)(**{name: ours + theirs[name] for name, ours in self.arrays().items()})


@dataclass(frozen=True)
class Confusion:
    """The shares are of `judgments`. All but `agreed` are expected values."""

    name: str
    judgments: int
    rows: list[tuple[str, list[int]]]  # the rule judge's action, and counts by the model's, as in ACTIONS
    agreed: float
    by_chance: float
    with_itself: float
    best_possible: float


def confusions(sums: Agreement, persona_names: list[str]) -> list[Confusion]:
    """Everyone, then each persona that has judgments. Empty if none has."""
    judged = np.flatnonzero(sums.counts.sum(axis=(1, 2))).tolist()
    groups = [("Everyone", judged), *((persona_names[persona], [persona]) for persona in judged)]
    return [_confusion(sums, name, personas) for name, personas in groups if personas]


def _confusion(sums: Agreement, name: str, personas: list[int]) -> Confusion:
    counts, answers = sums.counts[personas].sum(axis=0), sums.counts[personas].sum(axis=1)
    n = int(counts.sum())
    mix = answers / answers.sum(axis=1, keepdims=True)  # [persona, action]
    return Confusion(
        name,
        n,
        rows=[(rule.label, [int(counts[rule, model]) for model in ACTIONS]) for rule in ACTIONS],
        agreed=float(counts.trace() / n),
        by_chance=float((mix * sums.chances[personas]).sum() / n),
        with_itself=float(sums.squares[personas].sum() / n),
        best_possible=float(sums.largest[personas].sum() / n),
    )
