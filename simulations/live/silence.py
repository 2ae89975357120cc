"""The alert for when real users' rewards stop arriving at /serve/active."""

from datetime import UTC, datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from oo_admin import audit
from oo_admin.alerts.services import raise_alert
from oo_admin.clock import pull_back
from oo_admin.errors import InvalidInput
from oo_admin.figures import duration
from simulations.live.models import DailySums, SilenceAlert

MAX_MINUTES = 7 * 24 * 60
# Machines' clocks may differ by this much. A time further ahead is from a clock that has been put back.
_SKEW = timedelta(minutes=5)


def last_reward_at() -> datetime | None:
    real = DailySums.objects.filter(simulated=False, via_active=True, last_reward_at__isnull=False)
    return real.order_by("-last_reward_at").values_list("last_reward_at", flat=True).first()


@transaction.atomic
def set_silence_alert(minutes: int | None, by: User) -> None:
    """None turns it off."""
    alerts = SilenceAlert.objects.select_for_update()
    if minutes is None:
        if alert := alerts.first():
            audit.record(by, alert, audit.Action.CHANGED, "Turned off.")
            alert.delete()
        return
    if not 1 <= minutes <= MAX_MINUTES:
        raise InvalidInput({"minutes": f"Must be from 1 to {MAX_MINUTES:,}, which is a week."})
    alert, is_new = alerts.get_or_create(pk=1, defaults={"minutes": minutes, "turned_on_at": timezone.now()})
    if is_new or alert.minutes != minutes:
        alert.minutes = minutes
        alert.save()
        audit.record(by, alert, audit.Action.CHANGED, f"On, after {minutes:,} min without a reward.")


def check_for_silence() -> None:
    """Announces each silence once, and then its end."""
    now = timezone.now()
    pull_back(DailySums.objects.all(), "last_reward_at", beyond=now + _SKEW, to=now)
    for field in ("turned_on_at", "silent_since"):
        pull_back(SilenceAlert.objects.all(), field, beyond=now + _SKEW, to=now)
    if not (alert := SilenceAlert.objects.first()):
        return
    latest = last_reward_at()
    if alert.silent_since:
        if latest and latest > alert.silent_since:
            body = f"The silence began at {_in_utc(alert.silent_since)}. A reward came at {_in_utc(latest)}."
            _announce(alert, None, "rewards resumed", "Rewards are arriving again", body)
        return
    since = latest or alert.turned_on_at
    if (silence := now - since) >= timedelta(minutes=alert.minutes):
        last = f"The last one came at {_in_utc(latest)}." if latest else "None has ever come."
        body = (
            f"No real user's reward has reached /serve/active for {duration(silence)}. {last}"
            " Until rewards arrive, policies learn nothing and a trial counts every tip as unanswered."
        )
        _announce(alert, since, "rewards stopped", "Rewards have stopped arriving", body)


@transaction.atomic
def _announce(alert: SilenceAlert, silent_since: datetime | None, kind: str, subject: str, body: str) -> None:
    # No row matches if the alert was turned off meanwhile, or another scheduler came first.
    if SilenceAlert.objects.filter(silent_since=alert.silent_since).update(silent_since=silent_since):
        key = f"{kind}:{silent_since or alert.silent_since}"
        raise_alert(key, kind, subject, body, alert.get_absolute_url())


def _in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
