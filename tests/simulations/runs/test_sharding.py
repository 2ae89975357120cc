from itertools import product

from simulations.runs.models import Run
from simulations.runs.requests import most_users
from simulations.runs.sharding import count_shards, users_per_shard
from tests.harness.engine import config_of, simulation_of

LINEUPS = [["random"], [f"linucb-v2@{copy}" for copy in range(12)]]


def test_at_the_limits_shards_are_small_and_hold_every_user_once():
    for policies, n_rounds, n_tasks in product(LINEUPS, [1, 41, 10_000], [1, 100]):
        shape = {"n_rounds": n_rounds, "tasks_per_round": n_tasks}
        for n_users in (1, 251, most_users(config_of(*policies, **shape))):
            config = config_of(*policies, n_users=n_users, **shape)
            run = Run(n_users=n_users, users_per_shard=users_per_shard(config))
            shards = [run.shard_users(index) for index in range(count_shards(config))]
            assert all(shards)
            assert [shard.start for shard in shards] + [n_users] == [0] + [shard.stop for shard in shards]
            assert len(shards[0]) * n_rounds * len(policies) <= 1_000_000
            assert len(shards[0]) * n_rounds * n_tasks <= 4_000_000


def test_a_paused_shard_of_the_largest_policies_stays_under_50_mb():
    config = config_of(*LINEUPS[1], n_users=1_000_000, tasks_per_round=1)
    assert len(simulation_of(config, range(users_per_shard(config))).save()) < 50e6
