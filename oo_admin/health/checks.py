"""What is checked. Anyone can read a summary at /healthz, so it names no host, user or path."""

import tempfile
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db.models import DurationField, ExpressionWrapper, Max, OuterRef, Subquery
from django.db.models.functions import Coalesce, Greatest, Now
from django.template.defaultfilters import pluralize
from django.utils.module_loading import import_string

from oo_admin.celery import app
from oo_admin.encryption.columns import stored_secrets
from oo_admin.figures import duration
from oo_admin.health.check import Check, Unhealthy
from oo_admin.jobs.models import Job, Role, Status, Step
from oo_admin.jobs.presence import alive
from oo_admin.jobs.queue import waiting_jobs


def database() -> str:
    Job.objects.exists()
    return "The database answers."


def broker() -> str:
    if settings.REDIS_URL:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
        return "Redis answers."
    folder = settings.OO_HOME / "queue"
    try:
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"?")
    except OSError as error:
        raise Unhealthy(f"The embedded broker cannot write to its folder: {error.strerror}.") from error
    return "The embedded broker takes messages."


def workers() -> str:
    if count := alive(Role.WORKER).count():
        return f"{count} worker{pluralize(count, ' is,s are')} running."
    raise Unhealthy("No worker is running.")


def scheduler() -> str:
    if alive(Role.SCHEDULER).exists():
        return "The scheduler is running."
    raise Unhealthy("The scheduler is not running.")


def queue() -> str:
    wait = longest_wait()
    if wait is None:
        return "No work is waiting."
    summary = f"The oldest work has waited {duration(wait)} for a worker."
    # No step may last longer, so by then every worker has been free at least once.
    if wait.total_seconds() > settings.OO_STEP_DEADLINE:
        raise Unhealthy(summary)
    return summary


def longest_wait() -> timedelta | None:
    """A job waits from its last turn, or from its retry if that came later. A long run is not a long wait."""
    ready = Step.objects.filter(job=OuterRef("pk"), status=Status.QUEUED).order_by("available_at")
    since = Greatest(Coalesce("last_claimed_at", "created_at"), Subquery(ready.values("available_at")[:1]))
    wait = ExpressionWrapper(Now() - since, DurationField())
    longest: timedelta | None = waiting_jobs().aggregate(longest=Max(wait))["longest"]
    return longest


def secrets() -> str:
    if lost := Counter(each.row._meta.verbose_name for each in stored_secrets() if not each.is_readable):
        kinds = ", ".join(f"{kind}: {count}" for kind, count in lost.items())
        raise Unhealthy(f"The encryption key does not open some stored secrets ({kinds}).")
    return "Every stored secret can be decrypted."


DATABASE = Check(
    "database",
    database,
    "Nothing works without it. Start it, and check DATABASE_URL and the free disk space.",
)
CHECKS = [
    DATABASE,
    Check(
        "broker",
        broker,
        "Workers are not told of new work, which waits safely. "
        "Start Redis and check REDIS_URL or, without Redis, free some space in OO_HOME. "
        "The web server’s log has the cause.",
        needs_database=False,
    ),
    Check("workers", workers, "Work waits, and nothing is lost. Start “oo-admin worker” or “oo-admin up”."),
    Check(
        "scheduler",
        scheduler,
        "Interrupted work is not picked up again. Start “oo-admin beat” or “oo-admin up”.",
    ),
    Check("queue", queue, "Fix any other problem first. Then restart the workers, or add more."),
    Check(
        "secrets",
        secrets,
        "The key is wrong or lost, and nothing else is harmed. Restore OO_ENCRYPTION_KEY, an earlier "
        "OO_SECRET_KEY or the file encryption-key in OO_HOME. Or enter each secret again: a credential on "
        "its policy’s page, a recipient’s URL under Alerts, and a ping URL in its schedule. "
        "“oo-admin rotate_key --forget-lost” gives up the rest.",
    ),
    *map(import_string, settings.OO_HEALTH_CHECKS),
]
