"""How a run's users are cut into shards. It depends on the config alone, and changes no event."""

from simulations.records.config import RunConfig

# Enough users to hide numpy's cost per call, and few enough for a round's arrays to stay in cache.
_FEWEST_WORTH_SPLITTING, _MOST_USERS = 250, 2500
_SHARDS_WANTED = 8
# These bound a shard's memory and the size of its event batch.
_MOST_DECISIONS, _MOST_CANDIDATES, _MOST_CANDIDATES_A_ROUND = 1_000_000, 4_000_000, 100_000
# This bounds what the policies remember, which a paused shard writes to the database.
_MOST_STATE_VALUES = 4_000_000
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
    features = [len(policy.feature_names) for policy in config.policies]
    candidates = config.n_rounds * config.tasks_per_round
    size = min(
        _MOST_USERS,
        max(_FEWEST_WORTH_SPLITTING, _divide_up(config.n_users, _SHARDS_WANTED)),
        _MOST_DECISIONS // (config.n_rounds * len(config.policies)),
        _MOST_CANDIDATES // candidates,
        _MOST_CANDIDATES_A_ROUND // config.tasks_per_round,
        _MOST_STATE_VALUES // sum(n * n + 1 for n in features),
        _MOST_WORK // work_per_user(config),
    )
    if caps := [policy.remote.concurrency for policy in config.policies if policy.remote]:
        size = min(size, _WAVES_WANTED * max(caps), _MOST_WAVES * min(caps))
    if config.judge.model:
        size = min(size, _MOST_JUDGMENTS_A_ROUND // len(config.policies))
    return _divide_up(config.n_users, _divide_up(config.n_users, max(size, 1)))


def work_per_user(config: RunConfig) -> int:
    """Roughly, in multiplications."""
    features = (len(policy.feature_names) for policy in config.policies)
    return config.rounds_played * sum(8 * n * n + 50 * config.tasks_per_round for n in features)


def count_shards(config: RunConfig) -> int:
    return _divide_up(config.n_users, users_per_shard(config))


def _divide_up(whole: int, parts: int) -> int:
    return -(-whole // parts)
