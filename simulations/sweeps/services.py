"""What people do with sweeps."""

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin.jobs.deletion import delete_work
from oo_admin.jobs.services import start_job
from oo_admin.models import lock_row
from simulations.runs.models import Run
from simulations.runs.services import start_run
from simulations.runs.sharding import count_shards, users_per_shard
from simulations.sweeps.models import Sweep
from simulations.sweeps.records import SweepConfig
from simulations.sweeps.requests import confirming_config

JOB_KIND = "sweep"


def start_sweep(config: SweepConfig, user: User | None = None, *, name: str = "", key: str = "") -> Sweep:
    """Store a sweep and queue it. When a user repeats a `key`, they get the sweep that it first started."""
    run = config.run
    swept = f"{config.policy} by {' and '.join(axis.title for axis in config.axes)}"
    sweep = Sweep(
        name=name or swept,
        frozen_config=config.model_dump(mode="json"),
        users_per_shard=users_per_shard(run),
        policy_name=config.policy,
        scenario_name=run.scenario.name,
        n_settings=config.n_settings,
        n_users=run.n_users,
        n_rounds=run.n_rounds,
    )
    size = f"{config.n_settings} × {run.n_users:,} × {run.n_rounds:,} (settings × users × rounds)"
    summary = f"{swept}: {size}, seed {run.seed}."
    return start_job(sweep, JOB_KIND, user, key, summary, n_steps=count_shards(run), step_name="shard")


@transaction.atomic
def confirm_best(sweep: Sweep, user: User | None) -> Run | None:
    """Start the run that confirms the best setting, unless it exists or there is nothing to confirm."""
    lock_row(sweep)
    config, result = sweep.config, sweep.result
    if sweep.confirmation_id or result is None or result.best is None or config.is_baseline(result.best):
        return None
    name = f"Confirming {config.label(result.best)} for {config.policy}"
    sweep.confirmation = start_run(confirming_config(config, result.best), user, name=name)
    sweep.save(update_fields=["confirmation"])
    return sweep.confirmation


def delete_sweep(sweep: Sweep, user: User | None) -> None:
    """Its confirming run stays. Raises `InvalidInput` while the sweep is under way."""
    delete_work(sweep, user, _summary)


def _summary(sweep: Sweep) -> str:
    first = f" {sweep.best_setting} came first." if sweep.best_setting else ""
    return f"{sweep.policy_name} on {sweep.scenario_name}, seed {sweep.config.run.seed}.{first}"
