"""Targets and small logs for off-policy evaluation."""

import numpy as np

from policies.algorithms.catalog import BUILT_IN
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.log import Categories, Log

UNIFORM = Target()
# By item: the logger's probability, and the chance of a click.
LOGGER = np.array([0.6, 0.25, 0.1, 0.05])
CLICKS = np.array([0.1, 0.3, 0.5, 0.7])


def policy_target(name, *lines):
    return Target(kind="policy", policy=BUILT_IN[name].with_lines(lines))


def categories(codes):
    return Categories(np.asarray(codes, np.int32), tuple(f"{code:07}" for code in range(max(codes) + 1)))


def item_log(n_rows=4000, seed=0):
    generator = np.random.default_rng(seed)
    item = generator.choice(len(LOGGER), n_rows, p=LOGGER)
    reward = (generator.random(n_rows) < CLICKS[item]).astype(float)
    return Log(reward=reward, action=categories(item), propensity=LOGGER[item])
