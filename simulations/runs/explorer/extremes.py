"""The users for whom a challenger lost and won most, from totals that outlast pruning."""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Bools, Floats
from simulations.records.config import RunConfig
from simulations.records.event_rows import USER_PREFIX
from simulations.records.totals import UserTotals
from simulations.runs.models import Run
from simulations.runs.selectors import user_totals


@dataclass(frozen=True)
class UserGap:
    """Rewards are per tip."""

    user_id: str
    persona: str
    baseline: float
    challenger: float
    difference: float


@dataclass(frozen=True)
class Extremes:
    lost: list[UserGap]
    won: list[UserGap]
    n_lost: int
    n_tied: int
    n_won: int
    n_left_out: int  # a decision for them failed, or they got no tip


def per_tip(config: RunConfig, totals: UserTotals) -> tuple[Floats, Floats, Bools]:
    """Reward, its difference from the baseline's, and whether both had no failure: each [policy, user]."""
    bands, complete = totals.scaled_bands(config.n_rounds), totals.complete(config.n_rounds)
    rewards = np.einsum("b,pbu->pu", config.scenario.rewards.values, bands) / config.n_rounds
    differences = rewards - rewards[0] if totals.differences is None else totals.differences
    # Rounded, so that equal sums of different rewards tie.
    return rewards, differences.round(12), complete & complete[0]


def extremes(run: Run, challenger: int, persona: int | None, count: int = 15) -> Extremes:
    """Among users who tie, the first comes first."""
    names = run.config.persona_names
    lost: list[UserGap] = []
    won: list[UserGap] = []
    n_lost = n_tied = n_won = n_left_out = 0
    for users, totals in user_totals(run):
        rewards, differences, paired = per_tip(run.config, totals)
        members = np.full(len(users), True) if persona is None else totals.persona == persona
        compared = np.flatnonzero(members & paired[challenger])
        gaps = differences[challenger, compared]
        n_lost += int((gaps < 0).sum())
        n_tied += int((gaps == 0).sum())
        n_won += int((gaps > 0).sum())
        n_left_out += int(members.sum()) - len(compared)
        for kept, sign in (lost, 1), (won, -1):
            kept += [
                UserGap(
                    f"{USER_PREFIX}{users[user]}",
                    names[totals.persona[user]],
                    float(rewards[0, user]),
                    float(rewards[challenger, user]),
                    float(differences[challenger, user]),
                )
                for user in compared[np.argsort(sign * gaps, kind="stable")[:count]]
                if sign * differences[challenger, user] < 0
            ]
            kept.sort(key=lambda gap: -abs(gap.difference))
            del kept[count:]
    return Extremes(lost, won, n_lost, n_tied, n_won, n_left_out)
