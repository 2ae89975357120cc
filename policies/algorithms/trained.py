"""A learner that starts each user from a prior that was fitted to other users.

The prior is a mixture of Gaussians with one covariance, so a user's posterior is one too: a reward moves each
kind's mean by the same Kalman gain, and makes the kinds that predicted it well more likely. The nearest
published method is mixture Thompson sampling (Hong and others, 2022). This one picks by an upper bound and
explores at random, which keeps its propensities exact.

Widening adds the *stranger*, a last kind with a wide covariance of its own. It takes over for a user whom no
kind explains, and costs the others less than widening every kind would.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, PrivateAttr

from policies.algorithms import kalman
from policies.algorithms.algorithm import Learner
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.features import Features
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.prior import Prior
from policies.algorithms.tie_breaks import mostly_greedy

# A stranger's weights vary independently, each by this share of its variance over all training users,
_STRANGENESS = 0.3
# and by a share of the noise's variance, so that a taste that none of those users had can be learned.
# Only the main terms get much: the others are many, and each would slow the learning of the rest.
_UNHEARD_OF, _UNHEARD_OF_MAIN = 0.02, 0.5


@dataclass(frozen=True)
class _Arrays:
    """A prior, with axes to match the state's."""

    log_shares: Floats  # [kind, 1]
    means: Floats  # [kind, feature, 1]
    covariances: Floats  # [group, feature, feature], over the noise's variance
    groups: Ints  # [kind]: 0, or 1 for the stranger
    noise_variance: float


class Trained(Learner):
    """The state's `weights` are the mean of the kinds' `means`, each counted by its probability."""

    label = "Trained"

    forgetting: float = Field(
        default=0.0,
        ge=0,
        le=1,
        title="Forgetting",
        description="The chance, at each reward, that the user has changed. Try 0.02 where tastes drift.",
    )
    widening: float = Field(
        default=0.4,
        ge=0,
        le=0.99,
        title="Widening",
        description="The chance that a new user is unlike all those that it was trained on.",
    )
    alpha: float = Field(
        default=0.75, ge=0, le=1e6, title="α", description="How much the policy favours what it is unsure of."
    )
    epsilon: float = Field(
        default=0.02,
        ge=0,
        le=1,
        title="ε",
        description="The share of tips that are picked at random. At 0 its log cannot judge other policies.",
    )

    _prior: _Arrays = PrivateAttr()

    def starting_from(self, prior: Prior) -> Self:
        """A copy that is ready to play. The prior is not a field, since fields are what people set."""
        shares, means = prior.shares / prior.shares.sum(), prior.means
        covariances, groups = [np.array(prior.covariance)], [0] * len(shares)
        if self.widening:
            middle = shares @ means
            variances = covariances[0].diagonal() + shares @ np.square(means - middle)
            unheard_of = np.where(np.isin(prior.terms, prior.main_terms), _UNHEARD_OF_MAIN, _UNHEARD_OF)
            covariances.append(np.diag(_STRANGENESS * variances + unheard_of * prior.noise_variance))
            shares, means = np.append((1 - self.widening) * shares, self.widening), np.vstack([means, middle])
            groups.append(1)
        ready = self.model_copy()
        ready._prior = _Arrays(
            np.log(shares)[:, np.newaxis],
            means[..., np.newaxis],
            np.array(covariances) / prior.noise_variance,
            np.array(groups),
            prior.noise_variance,
        )
        return ready

    def start(self, n_features: int, n_users: int) -> State:
        prior = self._prior
        one = {
            "weights": _mean_over_kinds(prior.log_shares, prior.means),
            "means": prior.means,
            "log_shares": prior.log_shares,
            "roots": np.linalg.cholesky(prior.covariances).transpose(0, 2, 1)[..., np.newaxis],
        }
        return {name: array.repeat(n_users, axis=-1) for name, array in one.items()}

    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        scores = features.dot(state["weights"])
        scores += self.alpha * self._doubt(state, features)
        return mostly_greedy(scores, eligible, self.epsilon, noise)

    def _doubt(self, state: State, features: Features) -> Floats:
        """The standard deviation of each candidate's expected reward: [candidate, user]."""
        shares = np.exp(state["log_shares"])
        variance = features.squared_norm(np.sqrt(shares)[:, np.newaxis] * (state["means"] - state["weights"]))
        for group, root in enumerate(state["roots"]):
            weight = self._prior.noise_variance * shares[self._prior.groups == group].sum(axis=0)
            variance += weight * features.squared_norm(root)
        deviation: Floats = np.sqrt(variance)
        return deviation

    def learn(self, state: State, features: Floats, reward: Floats, ok: Bools) -> None:
        features, reward = np.where(ok, features, 0), np.where(ok, reward, 0)
        observed = [kalman.observe(root, features) for root in state["roots"]]
        direction, spread = (np.array(each)[self._prior.groups] for each in zip(*observed, strict=True))
        surprise = reward - np.einsum("kfu,fu->ku", state["means"], features)
        state["means"] += direction * (surprise / spread)[:, np.newaxis]

        log_shares = state["log_shares"] - np.square(surprise) / (2 * self._prior.noise_variance * spread)
        log_shares -= np.log(spread) / 2
        log_shares -= log_shares.max(axis=0)
        log_shares -= np.log(np.exp(log_shares).sum(axis=0))
        np.copyto(state["log_shares"], log_shares, where=ok)
        if self.forgetting:
            self._forget(state, ok)
        np.copyto(state["weights"], _mean_over_kinds(state["log_shares"], state["means"]), where=ok)

    def _forget(self, state: State, ok: Bools) -> None:
        """Mix in the chance that the user has just become someone new, drawn from the prior.

        A user can be of a kind that was ruled out only by having changed, so its mean goes back the furthest.
        """
        prior = self._prior
        changed = np.log(self.forgetting) + prior.log_shares
        with np.errstate(divide="ignore"):
            log_shares = np.logaddexp(np.log1p(-self.forgetting) + state["log_shares"], changed)
        state["means"] += (ok * np.exp(changed - log_shares))[:, np.newaxis] * (prior.means - state["means"])
        np.copyto(state["log_shares"], log_shares, where=ok)
        for root, first in zip(state["roots"], prior.covariances, strict=True):
            kalman.loosen(root, first, self.forgetting, ok)


def resemblance(prior: Prior, state: State) -> Floats:
    """The probability that each user is of each of the prior's kinds: [kind, user].

    What is left of 1 is the probability that they are like none of them.
    """
    shares: Floats = np.exp(state["log_shares"][: len(prior.kinds)])
    return shares


def _mean_over_kinds(log_shares: Floats, means: Floats) -> Floats:
    mean: Floats = np.einsum("ku,kfu->fu", np.exp(log_shares), means)
    return mean
