"""When data cannot train a prior, and when there is reason to doubt the one that it gives."""

from collections.abc import Iterator

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import BIAS
from policies.algorithms.origin import Role
from simulations.training.fitting.mixture import FEWEST_REPEATS
from simulations.training.fitting.report import Prediction
from simulations.training.fitting.sample import Sample, Sums

FEWEST_USERS = 50
_FEWEST_SET_ASIDE = 3
_FEWEST_WHO_DIFFER = 10
_FEW_USERS = 300
# Below this share of their mean square, sums of squares cannot tell a variance from rounding.
_ROUNDING = 1e-11
_LEAST_VARIANCE = 1e-40


def require_enough(sample: Sample) -> None:
    """Raises `InvalidInput`."""
    if problem := _problem(sample):
        raise InvalidInput({"": problem})


def _problem(sample: Sample) -> str | None:
    if sample.n_users < FEWEST_USERS:
        return f"Training needs rewards from at least {FEWEST_USERS} users, and there are {sample.n_users}."
    if min(sample.count(role) for role in Role) < _FEWEST_SET_ASIDE:
        return f"Of these {sample.n_users} users, too few can be held out to check a prior. Add more users."
    sums = sample.sums(Role.FITTING)
    usual = float(np.median(sums.rewards / sums.n_rewards))
    least = _ROUNDING * sums.squares + _LEAST_VARIANCE * sums.n_rewards
    differing = np.count_nonzero(_squares_around(usual, sums) > least)
    if not differing:
        return f"Every reward that would be fitted is {usual:g}, so there is nothing to learn."
    if differing < _FEWEST_WHO_DIFFER:
        return (
            f"Only {differing} of the {len(least):,} users to be fitted ever had a reward other than "
            f"{usual:g}. Training needs at least {_FEWEST_WHO_DIFFER}."
        )
    return None


def _squares_around(level: float, sums: Sums) -> Floats:
    squares: Floats = sums.squares - 2 * level * sums.rewards + level**2 * sums.n_rewards
    return squares


def caveats(sample: Sample, sums: Sums, held_out: Prediction) -> Iterator[str]:
    """`sums` are those of the users who were fitted."""
    n_users, n_rewards = len(sums.n_rewards), sums.n_rewards.sum()
    if held_out.gain_low <= 0:
        yield "The prior did not clearly predict held-out users better than a learner with no prior."
    elif held_out.error >= held_out.error_of_mean:
        yield "The mean reward alone predicted held-out users as well. These terms may say little of taste."
    if n_users < _FEW_USERS:
        yield f"It was fitted to only {n_users} users, so the prior is wide and may miss kinds of user."
    if n_rewards - n_users < FEWEST_REPEATS:
        yield "Users had too few tips for it to tell how they differ. The prior is wide."
    squares = _squares_around(sums.rewards.sum() / n_rewards, sums)
    if (share := squares.max() / squares.sum()) > max(0.2, 10 / n_users):
        yield f"One user's rewards make {share:.0%} of all the variation. Check them, or cap the rewards."
    totals = sample.totals(Role.FITTING, Role.CHOOSING)
    variances = totals.diagonal()[:-2] / n_rewards - np.square(totals[-1, :-2] / n_rewards)
    still = [f"'{term}'" for term, each in zip(sample.terms, variances, strict=True) if each < 1e-10]
    if still := [term for term in still if term != f"'{BIAS}'"]:
        yield f"Nothing was learned about terms that never varied among the tips shown: {', '.join(still)}."
