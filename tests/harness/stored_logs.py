"""Logs that are imported in the test's own process. They need the database."""

import json

from django.contrib.auth.models import AnonymousUser
from django.core.files.uploadedfile import SimpleUploadedFile

from oo_admin.jobs.execution import execute_here
from oo_admin.tables.options import ReadOptions
from oo_admin.uploads.services import store
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.services import start_evaluation, start_fit, start_import
from tests.harness.logs import engine_log, log_rows

# Item a is shown four times in five and never clicked, and b always is: the uniform policy earns 0.5.
CLICKS = "item,click,propensity\n" + ("a,0,0.8\n" * 4 + "b,1,0.2\n") * 8
COLUMNS = {"action": "item", "reward": "click", "propensity": "propensity"}


def as_file(text=CLICKS, name="clicks.csv"):
    return SimpleUploadedFile(name, text.encode())


def queued_import(text=CLICKS, columns=COLUMNS):
    upload = store(as_file(text), AnonymousUser(), "log")
    return start_import(upload, ColumnMapping.checked(**columns), ReadOptions())


def worked(subject):
    execute_here(subject.job)
    return type(subject).objects.get(pk=subject.pk)


def imported(text=CLICKS, columns=COLUMNS):
    return worked(queued_import(text, columns))


def imported_tips(**sizes):
    """`sizes` are those of `engine_log`."""
    text = "".join(f"{json.dumps(row)}\n" for row in log_rows(engine_log(**sizes)))
    columns = {"action": "tip_id", "reaction": "action", "dwell": "dwell_ms", "user": "user_id"}
    return imported(text, columns | {name: name for name in ("propensity", "hour", "candidates")})


def evaluated(log=None):
    return worked(start_evaluation((log or imported()).pk, Target(), None))


def queued_fit():
    return start_fit(queued_import().pk, "fitted", None)


def fittable():
    return imported_tips(n_users=100, n_rounds=6)


def fitted():
    return worked(start_fit(fittable().pk, "fitted", None))
