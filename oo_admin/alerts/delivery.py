"""Working through stored deliveries. It needs the database, but neither the broker nor a worker."""

import logging
import threading
import time
from datetime import timedelta

from django.db import connections
from django.db.models import F, Max, Min, Q, QuerySet
from django.utils import timezone

from oo_admin.alerts.models import Channel, Delivery
from oo_admin.alerts.transports import NotSent, Unreachable, send
from oo_admin.retries import backoff

logger = logging.getLogger(__name__)

FIRST_WAIT = timedelta(seconds=10)
LONGEST_WAIT = timedelta(minutes=30)
# A late ping would tell the monitor that all is well when it may not be.
PING_LIFE = timedelta(hours=1)
# Far longer than a send may take, so only a process that died loses its claim.
CLAIM = timedelta(minutes=1)
ROUND_SECONDS = 30.0

_sending = threading.Lock()


def deliver_in_background() -> None:
    """The scheduler's chore. It returns at once, so that a slow server cannot hold up the other chores."""
    if _due().exists() and _sending.acquire(blocking=False):
        try:
            threading.Thread(target=_background_round, name="alerts", daemon=True).start()
        except RuntimeError:
            _sending.release()
            raise


def deliver_due() -> None:
    """Try what is due, starting nothing after `ROUND_SECONDS`. A failure is stored, not raised."""
    deadline = time.monotonic() + ROUND_SECONDS
    addresses = _due().values("address").annotate(newest=Max("pk"), since=Min("next_try_at"))
    for due in list(addresses.order_by("since")):
        # Older alerts go first even if they are not due, so that a recovery does not overtake its failure.
        line = _pending().filter(address=due["address"], pk__lte=due["newest"])
        for delivery in list(line.select_related("alert")):
            if time.monotonic() > deadline:
                return
            if not _claim(delivery):
                break
            if isinstance(_attempt(delivery), Unreachable):
                line.filter(pk__gt=delivery.pk).update(cause=delivery.cause, next_try_at=delivery.next_try_at)
                break


def try_now(delivery: Delivery) -> bool:
    """Returns False if it has ended, or is being sent. Otherwise `delivery` holds the outcome."""
    if delivery.status != Delivery.Status.PENDING or not _claim(delivery):
        return False
    _attempt(delivery)
    return True


def _background_round() -> None:
    try:
        deliver_due()
    except Exception:
        logger.exception("Sending alerts was interrupted. It will be tried again.")
    finally:
        connections.close_all()
        _sending.release()


def _pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING)


def _unclaimed() -> QuerySet[Delivery]:
    return _pending().filter(Q(claimed_until=None) | Q(claimed_until__lt=timezone.now()))


def _due() -> QuerySet[Delivery]:
    return _unclaimed().filter(next_try_at__lte=timezone.now())


def _claim(delivery: Delivery) -> bool:
    """Of several processes that read the same row, only one finds its count of attempts unchanged."""
    row = _unclaimed().filter(pk=delivery.pk, attempts=delivery.attempts)
    if claimed := row.update(attempts=F("attempts") + 1, claimed_until=timezone.now() + CLAIM):
        delivery.attempts += 1
    return bool(claimed)


def _attempt(delivery: Delivery) -> NotSent | None:
    if delivery.channel == Channel.PING and timezone.now() - delivery.alert.created_at > PING_LIFE:
        cause = f"Too late to be of use. {delivery.cause}".strip()
        _settle(
            delivery, status=Delivery.Status.DROPPED, address="", cause=cause, attempts=delivery.attempts - 1
        )
        return None
    try:
        send(delivery.alert, delivery.channel, delivery.address)
    except Exception as error:
        # The text of an unforeseen error may hold the URL.
        failure = error if isinstance(error, NotSent) else NotSent(f"Unexpected {type(error).__name__}.")
        wait = min(backoff(FIRST_WAIT, delivery.attempts), LONGEST_WAIT)
        logger.warning("An alert did not reach %s. %s", delivery.label, failure)
        _settle(delivery, cause=str(failure), next_try_at=timezone.now() + wait)
        return failure
    _settle(delivery, status=Delivery.Status.SENT, address="", cause="", sent_at=timezone.now())
    return None


def _settle(delivery: Delivery, **fields: object) -> None:
    _pending().filter(pk=delivery.pk).update(claimed_until=None, **fields)
    delivery.refresh_from_db()
