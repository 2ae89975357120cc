"""What needs Django, in a process of its own: `python -m benchmarks.inside FUNCTION ARGUMENT ...`."""

import sys
import time
from pathlib import Path
from random import Random
from uuid import uuid4

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.files import File
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils.module_loading import import_string

from oo_admin.tables.options import FROM_THE_FILE


def log_in(n_people: str) -> None:
    """Print a session cookie for each of that many new people."""
    for _ in range(int(n_people)):
        cookie = _new_person().cookies[settings.SESSION_COOKIE_NAME]
        print(f"{cookie.key}={cookie.value}")


def count_queries(*paths: str) -> None:
    """Print the number of queries that each page makes."""
    client = _new_person()
    for path in paths:
        with CaptureQueriesContext(connection) as queries:
            status = client.get(path).status_code
        if status != 200:
            sys.exit(f"{path} answered {status}.")
        print(len(queries))


def import_log(path: str) -> None:
    """All that the console does between an upload and a stored log."""
    from oo_admin.jobs.execution import execute_here
    from oo_admin.tables.reader import preview_table
    from oo_admin.uploads.services import store
    from simulations.logs.importer.guess import guess_mapping
    from simulations.logs.importer.mapping import ColumnMapping
    from simulations.logs.services import start_import

    with Path(path).open("rb") as file:
        upload = store(File(file), get_user_model().objects.create_superuser(uuid4().hex), "log")
        mapping = ColumnMapping.checked(**guess_mapping(preview_table(file)))
    log = start_import(upload, mapping, FROM_THE_FILE)
    execute_here(log.job)
    log.refresh_from_db()
    if not log.n_decisions:
        sys.exit(f"{path} was not imported.")


def store_served(n_decisions: str) -> None:
    """Each has 8 candidates and features of its own. A user has 10, and one in ten has no reward."""
    from policies.selectors import version_named
    from policies.serving.models import Decision

    policy, n, draw = version_named("egreedy-v1"), int(n_decisions), Random(0)

    def candidate(number: int) -> dict[str, object]:
        facts = {"priority": draw.randint(1, 4), "is_overdue": draw.random() < 0.3}
        own = {"channel": draw.choice(["mail", "push"]), "price": round(100 * draw.random(), 2)}
        return {"id": f"t{number}", **facts, "task_age_days": round(30 * draw.random(), 3), "features": own}

    def decision(number: int) -> Decision:
        return Decision(
            policy=policy,
            user_id=f"user-{number % max(1, n // 10)}",
            hour=number % 24,
            weekday=number % 7,
            context={"commuting": draw.random() < 0.5, "steps": draw.randrange(20_000)},
            candidates=[candidate(each) for each in range(8)],
            tip_id=f"t{draw.randrange(8)}",
            propensity=1 / 8,
            reward=draw.choice([-1, 0, 1]) if draw.random() < 0.9 else None,
        )

    for start in range(0, n, 5_000):
        Decision.objects.bulk_create(map(decision, range(start, min(n, start + 5_000))))


def export_served(format: str) -> None:
    """Print the size of the whole download."""
    response = _new_person().get("/logs/export/", {"format": format})
    print(sum(len(chunk) for chunk in response))


def repeat_chore(name: str) -> None:
    """As the scheduler would, until it is stopped."""
    while True:
        import_string(name)()
        time.sleep(settings.OO_CHORES[name])


def _new_person() -> Client:
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(get_user_model().objects.create_superuser(uuid4().hex))
    return client


if __name__ == "__main__":
    django.setup()
    globals()[sys.argv[1]](*sys.argv[2:])
