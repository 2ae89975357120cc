"""Fitting a mixture of linear mixed models to users' sums, by expectation–maximisation.

A user's weights are w ~ Σₖ πₖ N(μₖ, S), and a reward is w·x plus noise. A step inverts one matrix a user.
With those in hand the means are solved for directly, and S is moved by a minorise–maximise update. Plain EM
would need hundreds of steps wherever one user's rewards say little.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from policies.algorithms.arrays import Floats
from simulations.training.fitting.sample import Sums

FEWEST_REPEATS = 200
_STEPS = 15
_SOLVES_PER_STEP = 5
_STARTS = 4
# A wide covariance counts as this many users, so that a few users cannot make it narrow.
_IMAGINED_USERS = 3
# As a share of the rewards' variance. Rewards that the terms explain exactly would take the noise to 0.
_LEAST_NOISE = 1e-4


@dataclass(frozen=True)
class Mixture:
    shares: Floats  # [kind]
    means: Floats  # [kind, term]
    covariance: Floats  # [term, term]
    noise_variance: float
    mean_errors: Floats  # the covariance of each mean's estimate, [kind, term, term]


@dataclass(frozen=True)
class Belief:
    """A Gaussian that holds the kinds' means where the data says little."""

    mean: Floats  # [term]
    covariance: Floats  # [term, term]


class Fit:
    """`variance` is the rewards'. Every term lies between −1 and 1, so it also says what a wide prior is."""

    def __init__(self, sums: Sums, variance: float) -> None:
        self._sums = sums
        self._variance = variance
        self._unit = variance * np.eye(sums.moments.shape[1])
        # Only a user's further rewards can tell noise from taste. Without them, all of it may be noise.
        can_tell = (sums.n_rewards - 1).sum() >= FEWEST_REPEATS
        self._least_noise = variance * (_LEAST_NOISE if can_tell else 1)

    def first_guess(self, level: Floats) -> Mixture:
        """One kind, of which nothing is known but the weights that give the `level` of the mean reward."""
        return Mixture(np.ones(1), level[np.newaxis], self._unit / 10, self._variance, self._unit[np.newaxis])

    def settled(self, mixture: Mixture, belief: Belief) -> Mixture:
        for _ in range(_STEPS):
            mixture = self.step(mixture, belief)
        return mixture

    def split(self, one: Mixture, n_kinds: int) -> Mixture:
        """A start for `n_kinds`, by k-means on what one kind's model makes of each user."""
        # Importing it takes longer than many a fit.
        from sklearn.cluster import KMeans

        doubts, pulls = self._posteriors(one)
        users = pulls + doubts @ np.linalg.solve(one.covariance, one.means[0])
        # Two users are as far apart as the rewards that they would give for the same tips.
        sizes, axes = np.linalg.eigh(self._sums.gram.sum(axis=0) / self._sums.n_rewards.sum())
        points = (users - one.means) @ (axes * np.sqrt(sizes.clip(0) / self._variance))
        n_kinds = min(n_kinds, len(np.unique(points.round(6), axis=0)))
        labels = KMeans(n_kinds, n_init=_STARTS, random_state=0).fit_predict(points)
        _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
        means = np.array([users[labels == kind].mean(axis=0) for kind in range(len(counts))])
        offsets = users - means[labels]
        covariance = offsets.T @ offsets / len(users) + doubts.mean(axis=0) / 2
        return replace(one, shares=counts / len(users), means=means, covariance=covariance)

    def step(self, mixture: Mixture, belief: Belief) -> Mixture:
        sums, covariance = self._sums, mixture.covariance
        doubts, pulls = self._posteriors(mixture)
        n_users, n_terms = pulls.shape
        flat = doubts.reshape(n_users, -1)

        # The means are solved for as S⁻¹μ, in which a user's posterior mean is pull + doubt · tilt.
        shares, tilts = mixture.shares, np.linalg.solve(covariance, mixture.means.T).T
        held = np.linalg.solve(belief.covariance, covariance).T
        for _ in range(_SOLVES_PER_STEP):
            outer = (tilts[:, :, np.newaxis] * tilts[:, np.newaxis]).reshape(len(tilts), -1)
            fits = pulls @ tilts.T + (flat @ outer.T - outer @ covariance.ravel()) / 2
            members = softmax(fits + np.log(shares), axis=1)  # [user, kind]
            sizes = members.sum(axis=0)
            shares = (sizes + 1) / (n_users + len(sizes))
            known = np.multiply.outer(sizes, covariance) - (members.T @ flat).reshape(-1, n_terms, n_terms)
            errors = np.linalg.inv(known + held @ covariance)
            tilts = np.einsum("kst,kt->ks", errors, members.T @ pulls + held @ belief.mean)
        means = tilts @ covariance

        scatter = _IMAGINED_USERS * self._unit / 10
        residual = sums.squares.sum() + np.vdot(doubts, sums.gram)
        for member, mean, tilt in zip(members.T, means, tilts, strict=True):
            users = pulls + doubts @ tilt
            scatter += (users - mean).T * member @ (users - mean)
            fitted = (sums.gram @ users[..., np.newaxis])[..., 0]
            residual += member @ np.einsum("ut,ut->u", users, fitted - 2 * sums.moments)
        return Mixture(
            shares=shares,
            means=means,
            covariance=_next_covariance(covariance, scatter, doubts),
            noise_variance=max(float(residual / sums.n_rewards.sum()), self._least_noise),
            mean_errors=covariance @ errors @ covariance,
        )

    def _posteriors(self, mixture: Mixture) -> tuple[Floats, Floats]:
        """Each user's covariance [user, term, term], and their mean [user, term] in a kind whose own is 0."""
        precisions = self._sums.gram / mixture.noise_variance
        precisions += np.linalg.inv(mixture.covariance)
        doubts = np.linalg.inv(precisions)
        return doubts, (doubts @ self._sums.moments[..., np.newaxis])[..., 0] / mixture.noise_variance


def _next_covariance(covariance: Floats, scatter: Floats, doubts: Floats) -> Floats:
    """The S that solves S H S = `scatter`, where H is all that the users' rewards tell of their weights."""
    precision = np.linalg.inv(covariance)
    told = (len(doubts) + _IMAGINED_USERS) * precision - precision @ doubts.sum(axis=0) @ precision
    root = np.linalg.cholesky((told + told.T) / 2)
    sizes, axes = np.linalg.eigh(root.T @ scatter @ root)
    half = np.linalg.solve(root.T, axes * np.abs(sizes) ** 0.25)
    solved: Floats = half @ half.T
    return solved
