"""The health check that no night is overdue."""

from django.template.defaultfilters import pluralize
from django.utils import timezone

from oo_admin.health.check import Check, Unhealthy
from simulations.nightly.models import Schedule
from simulations.nightly.selectors import overdue_slot, skips_ahead, stalled_night


def nightly() -> str:
    now = timezone.now()
    if count := sum(
        bool(overdue_slot(each, now) or stalled_night(each, now)) for each in Schedule.objects.all()
    ):
        raise Unhealthy(f"{count} schedule{pluralize(count, ' has,s have')} a night that is overdue.")
    if any(skips_ahead(each, now) for each in Schedule.objects.all()):
        raise Unhealthy("The clock was put back, and a schedule still waits for a false date.")
    return "No night is overdue."


NIGHTLY = Check(
    "nightly",
    nightly,
    "The scheduler is down, no worker takes a night’s work, or an earlier night is still under way: "
    "see Nightly. Once that is over, the nights go on by themselves.",
)
