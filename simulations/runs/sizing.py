"""How long a run would take and what it could detect, from an earlier run or a pilot."""

import json
import math
from dataclasses import dataclass
from functools import lru_cache

from oo_admin.jobs.models import Role, Status
from oo_admin.jobs.presence import alive
from simulations.records.config import RunConfig
from simulations.runs.models import Run
from simulations.runs.pilot import MOST_USERS, Pilot, can_pilot, run_pilot
from simulations.runs.requests import most_users
from simulations.runs.selectors import result_of
from simulations.runs.sharding import count_shards
from simulations.stats.reach import Reach, reach_of

# A small run's duration is mostly overhead, so it is scaled up no further than this.
_FURTHEST_SCALING = 10
_RUNS_TO_CONSIDER = 20
# These give a standard deviation to within about 13%.
_FEWEST_WITHOUT_A_PILOT = 30


@dataclass(frozen=True)
class Sizing:
    config: RunConfig
    reach: Reach | None
    seconds: float | None
    earlier: Run | None  # the source of the reach, and of the duration unless there is a pilot
    pilot: Pilot | None
    workers: int
    reaches_too_few: bool  # users leave during the history, or run out of tasks

    @property
    def most_users(self) -> int:
        return most_users(self.config)


def size_up(config: RunConfig) -> Sizing:
    earlier, deviations = _comparable_run(config)
    # Another judge's time goes on waiting for people, or depends on what was cached.
    seconds = _scaled_duration(earlier, config) if earlier and config.judge.is_rule else None
    workers = min(max(alive(Role.WORKER).count(), 1), count_shards(config))
    pilot = None
    if seconds is None and can_pilot(config):
        pilot = _cached_pilot(_essence(config))
        seconds = pilot.seconds_per_user * config.n_users / workers
        deviations = deviations if earlier else pilot.deviations
    too_few = bool((earlier or pilot) and config.n_challengers and not deviations)
    return Sizing(config, reach_of(config, deviations), seconds, earlier, pilot, workers, too_few)


def _essence(config: RunConfig) -> str:
    """Equal for two configs whose users differ from each other in the same way."""
    fields = config.model_dump(mode="json") | {"n_users": 1, "seed": 0, "min_effect": 0}
    # PostgreSQL gives a stored config's keys back in its own order.
    return json.dumps(fields, sort_keys=True)


@lru_cache(maxsize=128)
def _cached_pilot(essence: str) -> Pilot:
    return run_pilot(RunConfig.model_validate_json(essence))


def _comparable_run(config: RunConfig) -> tuple[Run | None, dict[str, float]]:
    """The largest that a pilot would not beat, with its challengers' standard deviations."""
    alike = Run.objects.select_related("job").filter(
        job__status=Status.DONE,
        policy_names=" ".join(config.policy_names),
        scenario_name=config.scenario.name,
        n_rounds=config.n_rounds,
        history_rounds=config.history_rounds,
        judge_mode=config.judge.mode,
        n_users__gte=MOST_USERS if config.judge.is_rule else _FEWEST_WITHOUT_A_PILOT,
    )
    essence = _essence(config)
    for run in alike.order_by("-n_users", "-job__created_at")[:_RUNS_TO_CONSIDER]:
        if _essence(run.config) == essence and (result := result_of(run)) and not result.verdict.invalid:
            return run, {
                # Users who are gone by round 0 add nothing to a run, which then needs more of them.
                each.challenger: (each.standard_error or 0)
                * math.sqrt(run.n_users * each.users / (each.users + each.affected_users))
                for each in result.verdict.comparisons
                if each.users > 1
            }
    return None, {}


def _scaled_duration(earlier: Run, config: RunConfig) -> float | None:
    factor, took = config.n_users / earlier.n_users, earlier.job.duration
    # A line in the log is a setback or a retry, whose wait is part of the duration.
    if took is None or factor > _FURTHEST_SCALING or earlier.job.log.exists():
        return None
    return took.total_seconds() * factor
