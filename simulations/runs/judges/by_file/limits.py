"""What can be judged by file. Such a run is one shard, so that a wave is one file."""

from oo_admin.errors import InvalidInput
from simulations.records.config import RunConfig

MAX_USERS = 1_000
MAX_DECISIONS = 20_000
NO_HISTORY = (
    "A run that is judged by file cannot have a history: the baseline would have to wait for a file after "
    "each of its rounds. Use the rule judge or a model."
)


def most_users_by_file(config: RunConfig) -> int:
    return min(MAX_USERS, MAX_DECISIONS // (config.n_rounds * len(config.policies)))


def check_fits_a_file(config: RunConfig) -> None:
    """Raises `InvalidInput`."""
    if config.history_rounds:
        raise InvalidInput({"history_rounds": NO_HISTORY})
    if config.n_users > most_users_by_file(config):
        raise InvalidInput(
            {
                "n_users": f"Judging by file takes up to {MAX_USERS:,} users and {MAX_DECISIONS:,} decisions "
                f"(users × rounds × policies). This run has {config.n_users:,} and {config.n_decisions:,}."
            }
        )
