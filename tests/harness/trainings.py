"""Trainings as stored jobs, done in the test's own process. They need the database."""

from datetime import timedelta

from django.utils import timezone

from oo_admin.jobs.services import cancel_job
from policies.selectors import free_name, version_named
from policies.serving.models import Decision
from simulations.training.requests import TrainingRequest
from simulations.training.services import start_training
from tests.harness.logs import engine_log, log_rows
from tests.harness.runs import finished_run
from tests.harness.stored_logs import worked

FEW_TERMS = ("bias", "priority", "overdue")


def training_run(**fields):
    return finished_run(**{"policies": ["egreedy-v1"], "n_users": 60, "n_rounds": 10, "seed": 1} | fields)


def queued_training(name=None, *, cancelled=False, **fields):
    if not {"run", "log", "served"} & fields.keys():
        fields = {"run": training_run().pk, "terms": FEW_TERMS} | fields
    training = start_training(TrainingRequest(name=name or free_name("trained-v0"), **fields))
    if cancelled:
        cancel_job(training.job, None)
    return training


def finished_training(name=None, **fields):
    return worked(queued_training(name, **fields))


def serve_as_logged(policy="random", **sizes):
    """Fill the serving log with what `engine_log` gives, as real users' decisions of the last hours."""
    version, start = version_named(policy), timezone.now() - timedelta(days=1)
    decisions = []
    for number, row in enumerate(log_rows(engine_log(policy, **sizes))):
        decisions.append(
            Decision(
                policy=version,
                via_active=True,
                created_at=start + timedelta(seconds=number),
                hour=row["hour"],
                weekday=row["day_of_week"],
                **{
                    name: row.get(name)
                    for name in ("user_id", "tip_id", "candidates", "propensity", "reward")
                },
            )
        )
    Decision.objects.bulk_create(decisions, batch_size=500)
