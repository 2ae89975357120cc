"""What people do with runs."""

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.jobs.models import Job
from oo_admin.jobs.services import start_job
from simulations.records.config import RunConfig
from simulations.runs.caveats import may_have_caveats
from simulations.runs.models import Run
from simulations.runs.sharding import count_shards, users_per_shard

JOB_KIND = "run"


def start_run(
    config: RunConfig, user: User | None = None, *, name: str = "", key: str = "", here: bool = False
) -> Run:
    """Store a run and queue it. When a user repeats a `key`, they get the run that it first started.

    With `here`, workers leave the run to the caller's `execute_here`.
    """
    run = Run(
        name=name,
        frozen_config=config.model_dump(mode="json"),
        users_per_shard=users_per_shard(config),
        policy_names=" ".join(config.policy_names),
        scenario_name=config.scenario.name,
        n_users=config.n_users,
        n_rounds=config.n_rounds,
        history_rounds=config.history_rounds,
        judge_mode=config.judge.mode,
        may_have_caveats=may_have_caveats(config),
    )
    size = f"{config.n_users:,} × {config.n_rounds:,} (users × rounds), seed {config.seed}"
    if config.history_rounds:
        size += f", after a history of {config.history_rounds:,}"
    if run.judged:
        size += f", {config.judge.description}"
    summary = f"{', '.join(config.policy_names)}: {size}."
    return start_job(
        run, JOB_KIND, user, key, summary, n_steps=count_shards(config), step_name="shard", here=here
    )


@transaction.atomic
def set_pinned(run: Run, user: User | None, pinned: bool) -> None:
    """A pinned run's events are not pruned."""
    # Pruning decides under the same lock.
    Job.objects.select_for_update().filter(pk=run.pk).first()
    if Run.objects.filter(pk=run.pk).exclude(pinned=pinned).update(pinned=pinned):
        audit.record(user, run, audit.Action.CHANGED, "Pinned." if pinned else "Unpinned.")
    run.refresh_from_db(fields=["pinned", "events_pruned_at"])
