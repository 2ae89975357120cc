"""How a run's users are cut into shards. It depends on the config alone, and changes no event."""

from simulations.records.config import RunConfig

# Enough users to hide numpy's cost per call, and few enough for a round's arrays to stay in cache.
_FEWEST_WORTH_SPLITTING, _MOST_USERS = 250, 2500
_SHARDS_WANTED = 8
# These bound a shard's memory and the size of its event batch.
_MOST_DECISIONS, _MOST_CANDIDATES, _MOST_CANDIDATES_A_ROUND = 1_000_000, 4_000_000, 100_000
# This bounds what the policies remember, which a paused shard writes to the database.
_MOST_STATE_VALUES = 4_000_000
# These bound the terms and features of a round's candidates, and the declared features that events hold.
_MOST_VALUES_A_ROUND, MOST_FEATURE_VALUES = 2_000_000, 10_000_000
# A run that cannot be split may remember this much. Twelve policies on any feature set stay below it.
_MOST_STATE_VALUES_UNSPLIT = 5_000_000
# Multiplications that take about two seconds.
_MOST_WORK = 4_000_000_000
# A shard can pause only between rounds. With services, a round is a few waves of calls at the widest cap,
# and never a great many at the narrowest.
_WAVES_WANTED, _MOST_WAVES = 4, 16
# With a model as the judge, a round is about this many calls.
_MOST_JUDGMENTS_A_ROUND = 16


def users_per_shard(config: RunConfig) -> int:
    if config.judge.mode == "file":
        return config.n_users
    candidates = config.n_rounds * config.tasks_per_round
    size = min(
        _MOST_USERS,
        max(_FEWEST_WORTH_SPLITTING, _divide_up(config.n_users, _SHARDS_WANTED)),
        _MOST_DECISIONS // (config.n_rounds * len(config.policies)),
        _MOST_CANDIDATES // candidates,
        _MOST_CANDIDATES_A_ROUND // config.tasks_per_round,
        _MOST_STATE_VALUES // _state_values_per_user(config),
        most_users_in_memory(config),
        _MOST_WORK // work_per_user(config),
    )
    if caps := [policy.remote.concurrency for policy in config.policies if policy.remote]:
        size = min(size, _WAVES_WANTED * max(caps), _MOST_WAVES * min(caps))
    if config.judge.model:
        size = min(size, _MOST_JUDGMENTS_A_ROUND // len(config.policies))
    return _divide_up(config.n_users, _divide_up(config.n_users, max(size, 1)))


def most_users_in_memory(config: RunConfig) -> int:
    """How many fit in one worker, for the width of the policies and of the scenario's features."""
    width = max(len(policy.terms) for policy in config.policies) + len(config.scenario.declared)
    return min(
        _MOST_VALUES_A_ROUND // max(width * config.tasks_per_round, 1),
        MOST_FEATURE_VALUES // max(feature_values_per_user(config), 1),
        _MOST_STATE_VALUES_UNSPLIT // _state_values_per_user(config),
    )


def feature_values_per_user(config: RunConfig) -> int:
    drawn = config.scenario.drawn_features.values()
    return config.n_rounds * sum(config.tasks_per_round if feature.of_task else 1 for feature in drawn)


def _state_values_per_user(config: RunConfig) -> int:
    return sum(len(policy.feature_names) ** 2 + 1 for policy in config.policies)


def work_per_user(config: RunConfig) -> int:
    """Roughly, in multiplications. Terms are weighed for each candidate, and most of a feature set once."""
    # Where users remember, the judge looks at each policy's candidates apart.
    judging = 150 if config.scenario.remembers else 50
    return config.rounds_played * sum(
        8 * len(policy.feature_names) ** 2 + (judging + len(policy.terms) ** 2) * config.tasks_per_round
        for policy in config.policies
    )


def shards_of(config: RunConfig) -> list[range]:
    size = users_per_shard(config)
    return [range(config.n_users)[start : start + size] for start in range(0, config.n_users, size)]


def count_shards(config: RunConfig) -> int:
    return _divide_up(config.n_users, users_per_shard(config))


def _divide_up(whole: int, parts: int) -> int:
    return -(-whole // parts)
