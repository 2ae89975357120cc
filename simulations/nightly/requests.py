"""Whether what someone asked for, by form or JSON, makes a schedule. Each check raises `InvalidInput`."""

from django.utils import timezone

from oo_admin.errors import InvalidInput
from policies.names import name_problem
from simulations.nightly.models import Schedule
from simulations.nightly.plan import left_out, plan_night
from simulations.nightly.retraining import newest_trained
from simulations.nightly.tuning import refusals

MAX_NAME = 100
MAX_CRON = 200
MAX_PING_URL = 500
MAX_NIGHTS_TO_RECOMMEND = 365


def check_retrained(name: str) -> str:
    if name and (problem := name_problem(name)):
        raise InvalidInput({"retrained": problem})
    newest_trained(name)
    return name


def check_can_run(wanted: Schedule) -> None:
    """Whether a night could start now, with all that the schedule asks for."""
    config, _ = plan_night(wanted, timezone.now())
    problems = {}
    if wanted.challengers and (reasons := left_out(wanted, config)):
        problems["challengers"] = f"Take out those that cannot take part. {' '.join(reasons)}"
    if sentences := refusals(wanted, wanted.tuned):
        problems["tuned"] = " ".join(sentences)
    if problems:
        raise InvalidInput(problems)
