"""Targets and small logs for off-policy evaluation."""

import numpy as np

from policies.algorithms.catalog import BUILT_IN
from policies.algorithms.situation import Situation
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.log import Candidates, Categories, Log, Tips

UNIFORM = Target()
# By item: the logger's probability, and the chance of a click.
LOGGER = np.array([0.6, 0.25, 0.1, 0.05])
CLICKS = np.array([0.1, 0.3, 0.5, 0.7])


def policy_target(name, *lines):
    return Target(kind="policy", policy=BUILT_IN[name].with_lines(lines))


def near_copy(name):
    """A learning policy that earns what `name` does, and is too unlike it to be taken for the logger."""
    spec = BUILT_IN[name]
    return Target(
        kind="policy", policy=spec.model_copy(update={"parameters": spec.parameters | {"ridge": 1.1}})
    )


def categories(codes):
    return Categories(np.asarray(codes, np.int32), tuple(f"{code:07}" for code in range(max(codes) + 1)))


def item_log(n_rows=4000, seed=0):
    generator = np.random.default_rng(seed)
    item = generator.choice(len(LOGGER), n_rows, p=LOGGER)
    reward = (generator.random(n_rows) < CLICKS[item]).astype(float)
    return Log(reward=reward, action=categories(item), propensity=LOGGER[item])


def skewed_log(name, seed, n_users, n_rounds, n_tasks):
    """A built-in policy's log. A reward is 0 or log-normal, and users stay for unlike numbers of tips."""
    generator, policy = np.random.default_rng(seed), BUILT_IN[name].build()
    shape, everyone = (n_rounds, n_users, n_tasks), np.arange(n_users)
    facts = generator.integers(1, 5, shape), generator.random(shape) < 0.3, 60 * generator.random(shape)
    hour, weekday = generator.integers(24, size=shape[:2]), generator.integers(7, size=shape[:2])
    taste, wealth = generator.normal(0, 2, (3, n_users)), generator.lognormal(0, 0.5, n_users)
    state, rounds = policy.start(n_users), []
    for round_ in range(n_rounds):
        situation = Situation(hour[round_], weekday[round_], *(each[round_].T for each in facts))
        eligible = np.ones((n_tasks, n_users), bool)
        choice = policy.choose(state, situation, eligible, lambda n: generator.random((n, n_users)))
        appeal = (taste * situation.task_terms[:, choice.position, everyone]).sum(axis=0)
        reward = (generator.logistic(size=n_users) < appeal - 1) * wealth * generator.lognormal(size=n_users)
        policy.learn(state, situation, choice.position, reward, eligible[0])
        rounds.append((choice.position, choice.propensity, reward))
    position, propensity, reward = (np.concatenate(each) for each in zip(*rounds, strict=True))
    tips = Tips(*(each.ravel() for each in facts))
    listed = np.tile(np.arange(n_tasks), len(reward))
    log = Log(
        reward=reward,
        action=categories(position),
        propensity=propensity,
        user=categories(np.tile(everyone, n_rounds)),
        time=np.arange(len(reward)).astype("M8[s]"),
        hour=hour.ravel(),
        weekday=weekday.ravel(),
        candidates=Candidates(np.arange(len(reward) + 1) * n_tasks, position, listed, tips),
    )
    stay = n_rounds * generator.beta(0.8, 0.8, n_users)
    return log.take((np.arange(n_rounds)[:, np.newaxis] < stay).ravel())
