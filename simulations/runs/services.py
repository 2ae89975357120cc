"""What people do with runs."""

import hashlib

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from simulations.jobs.services import create_job
from simulations.records.config import RunConfig
from simulations.runs.models import Run
from simulations.runs.sharding import count_shards, users_per_shard

JOB_KIND = "run"


def start_run(
    config: RunConfig, user: User | None = None, *, name: str = "", key: str = "", here: bool = False
) -> Run:
    """Store a run and queue it. When a user repeats a `key`, they get the run that it first started.

    With `here`, workers leave the run to the caller's `execute_here`.
    """
    request_key = hashlib.sha256(f"{user.pk if user else ''}/{key}".encode()).hexdigest() if key else None
    try:
        with transaction.atomic():
            return Run.objects.create(
                job=create_job(JOB_KIND, count_shards(config), user, here),
                name=name,
                frozen_config=config.model_dump(mode="json"),
                users_per_shard=users_per_shard(config),
                request_key=request_key,
                policy_names=" ".join(config.policy_names),
                scenario_name=config.scenario.name,
                n_users=config.n_users,
                n_rounds=config.n_rounds,
            )
    except IntegrityError:
        if request_key and (earlier := Run.objects.filter(request_key=request_key).first()):
            return earlier
        raise
