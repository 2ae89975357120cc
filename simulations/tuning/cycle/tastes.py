"""What the contrasts say about which tasks pay, when, and for which persona.

An attempt's total is mostly luck, so attempts are contrasted round by round: each pick's reward and task
are taken relative to the other attempts at the same round, which removes the user, the time and the
tasks on offer. Where users remember, the tasks on offer differ, and so does fatigue.
"""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.tuning.cycle.conditions import Space
from simulations.tuning.cycle.interfaces import ContrastedEpisodes
from simulations.tuning.cycle.screening import space_for

# Picks are turned into traits for this many decisions at a time.
_DECISIONS_AT_ONCE = 2000


@dataclass(frozen=True)
class FittedTastes:
    """A ridge regression of reward on the task's traits, for each persona that was met, at each time."""

    space: Space
    persona: Ints  # [episode], numbered without gaps
    cell: Ints  # [decision]: its persona and its time in the first attempt, as one number
    worth: Floats  # [persona, time, trait]
    covariance: Floats  # [persona, time, trait, trait]
    noise: float  # the standard deviation of one reward


def learn_tastes(evidence: ContrastedEpisodes) -> FittedTastes:
    space = space_for(evidence)
    judged, reward = evidence.contrasted_picks()
    kinds = evidence.of_picks(space.kind_of)
    attempts = np.maximum(judged.sum(axis=0), 1)
    persona = np.unique(evidence.persona, return_inverse=True)[1]
    cells = np.tile(persona, evidence.reward.shape[1]) * space.n_times + evidence.of_picks(space.time_of)

    # The columns are the traits and then the reward.
    n_personas, n_columns = int(persona.max()) + 1, space.traits.shape[1] + 1
    products = np.zeros((n_personas * space.n_times, n_columns, n_columns))
    for index in np.unique(cells):
        members = np.flatnonzero((cells == index).any(axis=0))
        for some in np.array_split(members, 1 + len(members) // _DECISIONS_AT_ONCE):
            counted = judged[:, some, np.newaxis]
            traits = space.traits[kinds[:, some]] * counted  # [sample, decision, trait]
            traits -= counted * (traits.sum(axis=0) / attempts[some, np.newaxis])
            picks = np.dstack([traits, reward[:, some]])[cells[:, some] == index]
            products[index] += picks.T @ picks

    variance = float(products[:, -1, -1].sum() / max((attempts - 1).sum(), 1))
    worth, inverse = _regress(products.reshape(n_personas, space.n_times, n_columns, n_columns))
    return FittedTastes(space, persona, cells[0], worth, variance * inverse, variance**0.5)


def _regress(products: Floats) -> tuple[Floats, Floats]:
    inverse = np.linalg.inv(products[..., :-1, :-1] + np.eye(products.shape[-1] - 1))
    return np.einsum("...ab,...b->...a", inverse, products[..., :-1, -1]), inverse
