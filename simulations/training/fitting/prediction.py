"""Predicting users' rewards one after another, with the learners that would serve them."""

import numpy as np
from scipy import stats

from policies.algorithms.algorithm import Learner
from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import BIAS
from policies.algorithms.linucb import LinUCB
from policies.algorithms.prior import Prior
from policies.algorithms.trained import Trained
from simulations.training.fitting.report import Prediction
from simulations.training.fitting.sample import Beginnings


def squared_errors(learner: Learner, users: Beginnings) -> Floats:
    """[step, user], and 0 where the user has no more rewards."""
    _, n_terms, n_users = users.values.shape
    state, errors = learner.start(n_terms, n_users), np.zeros(users.rewards.shape)
    for error, values, reward, ok in zip(errors, users.values, users.rewards, users.present, strict=True):
        weights = state["weights"]
        # A weight after those of the terms is an intercept.
        predicted = np.einsum("tu,tu->u", weights[:n_terms], values) + weights[n_terms:].sum(axis=0)
        error[ok] = np.square(reward - predicted)[ok]
        learner.learn(state, values, reward, ok)
    return errors


def by_user(errors: Floats, users: Beginnings) -> Floats:
    """The mean of each user's `errors` [step, user]."""
    means: Floats = errors.sum(axis=0, where=users.present) / users.present.sum(axis=0)
    return means


def held_out_prediction(prior: Prior, users: Beginnings, mean_reward: float) -> Prediction:
    trained = squared_errors(Trained().starting_from(prior), users)
    untrained = squared_errors(LinUCB(intercept=float(BIAS not in prior.terms)), users)
    ours, theirs = by_user(trained, users), by_user(untrained, users)
    # Where every held-out reward is 0, a learner that starts from 0 makes no error to take a share of.
    whole = theirs.mean() or ours.mean() or 1.0
    gain = (theirs - ours).mean() / whole
    margin = stats.t.ppf(0.975, len(ours) - 1) * stats.sem((1 - gain) * theirs - ours) / whole
    reached = users.present.sum(axis=1)
    return Prediction(
        n_users=len(ours),
        n_rewards=int(reached.sum()),
        error=np.sqrt(ours.mean()),
        error_without_prior=np.sqrt(theirs.mean()),
        error_of_mean=np.sqrt(by_user(np.square(users.rewards - mean_reward), users).mean()),
        gain=gain,
        gain_low=gain - margin,
        gain_high=min(gain + margin, 1),
        errors_by_tip=np.sqrt(trained.sum(axis=1) / reached).tolist(),
        errors_by_tip_without_prior=np.sqrt(untrained.sum(axis=1) / reached).tolist(),
    )
