"""Working through stored deliveries. It needs the database, but neither the broker nor a worker."""

import logging
import threading
import time
from datetime import timedelta

from django.db import connections
from django.db.models import F, QuerySet
from django.utils import timezone

from oo_admin.alerts.models import Channel, Delivery
from oo_admin.alerts.transports import SECONDS, NotSent, Rejected, send
from oo_admin.clock import pull_back
from oo_admin.retries import backoff, seconds_before_retry

logger = logging.getLogger(__name__)

FIRST_WAIT = timedelta(seconds=10)
LONGEST_WAIT = timedelta(minutes=30)
# The most that a receiver's `Retry-After` can ask for.
LONGEST_PAUSE = timedelta(hours=1)
# After this many attempts, a message that is rejected for its content stops holding up later ones.
PATIENCE = 3
# A late ping would tell the monitor that all is well when it may not be.
PING_LIFE = timedelta(hours=1)
# Far longer than a send may take, so only a process that died loses its claim.
CLAIM = timedelta(minutes=1)
ROUND_SECONDS = 30.0

_sending = threading.Lock()

NOTHING_TO_TRY = "It is being sent, is no longer waiting, or its receiver asked for a pause."


def deliver_in_background() -> None:
    """The scheduler's chore. It returns at once, so that a slow server cannot hold up the other chores."""
    pull_back_future_times()
    if _due().exists() and _sending.acquire(blocking=False):
        try:
            threading.Thread(target=_background_round, name="alerts", daemon=True).start()
        except RuntimeError:
            _sending.release()
            raise


def pull_back_future_times() -> None:
    now = timezone.now()
    for field, longest in (
        ("next_try_at", LONGEST_PAUSE),
        ("not_before", LONGEST_PAUSE),
        ("claimed_until", CLAIM),
    ):
        pull_back(_pending(), field, beyond=now + longest + CLAIM, to=now)


def deliver_due() -> None:
    """Try what is due, starting nothing after `ROUND_SECONDS`. A failure is stored, not raised."""
    deadline = time.monotonic() + ROUND_SECONDS
    # A ping has no recipient, and so a line of its own.
    lines = {(each.recipient_id, 0 if each.recipient_id else each.pk): each for each in _due().defer("url")}
    for newest in sorted(lines.values(), key=lambda each: each.next_try_at):
        _send_in_order(newest, deadline)


def try_now(delivery: Delivery) -> bool:
    """Returns False if nothing could be tried. Otherwise `delivery` holds the outcome."""
    tried = delivery.status == Delivery.Status.PENDING and _send_in_order(
        delivery, time.monotonic() + SECONDS
    )
    delivery.refresh_from_db()
    return tried


def _send_in_order(last: Delivery, deadline: float) -> bool:
    """Send it after its recipient's older alerts, due or not, so that no recovery overtakes its failure.

    Returns whether anything was tried.
    """
    line = (
        _pending().filter(recipient=last.recipient_id) if last.recipient_id else _pending().filter(pk=last.pk)
    )
    tried = False
    passed_over: list[Delivery] = []
    for delivery in list(line.filter(pk__lte=last.pk).select_related("alert", "recipient")):
        behind = line.filter(pk__gt=delivery.pk)
        if time.monotonic() > deadline:
            break
        if not _claim(delivery):
            if delivery.not_before and delivery.not_before > timezone.now():
                behind.update(cause=delivery.cause, next_try_at=delivery.next_try_at)
            break
        tried, failure = True, _attempt(delivery)
        if failure is None:
            for overtaken in passed_over:
                cause = f"{overtaken.cause} A later alert got through, so this one is out of date."
                _settle(overtaken, status=Delivery.Status.DROPPED, cause=cause)
            passed_over.clear()
        elif isinstance(failure, Rejected) and delivery.attempts >= PATIENCE and not delivery.not_before:
            passed_over.append(delivery)
        else:
            behind.update(cause=delivery.cause, next_try_at=delivery.next_try_at)
            break
    return tried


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


def _free() -> QuerySet[Delivery]:
    """Neither being sent, nor paused by the receiver."""
    now = timezone.now()
    return _pending().exclude(claimed_until__gte=now).exclude(not_before__gt=now)


def _due() -> QuerySet[Delivery]:
    return _free().filter(next_try_at__lte=timezone.now())


def _claim(delivery: Delivery) -> bool:
    """Of several processes that read the same row, only one finds its count of attempts unchanged."""
    row = _free().filter(pk=delivery.pk, attempts=delivery.attempts)
    if claimed := row.update(attempts=F("attempts") + 1, claimed_until=timezone.now() + CLAIM):
        delivery.attempts += 1
    return bool(claimed)


def _attempt(delivery: Delivery) -> NotSent | None:
    if delivery.channel == Channel.PING and timezone.now() - delivery.alert.created_at > PING_LIFE:
        cause = f"Too late to be of use. {delivery.cause}".strip()
        _settle(delivery, status=Delivery.Status.DROPPED, url="", cause=cause, attempts=delivery.attempts - 1)
        return None
    try:
        send(delivery.alert, delivery.channel, delivery.destination)
    except Exception as error:
        # The text of an unforeseen error may hold the URL.
        failure = error if isinstance(error, NotSent) else NotSent(f"Unexpected {type(error).__name__}.")
        wait = min(backoff(FIRST_WAIT, delivery.attempts), LONGEST_WAIT)
        pause = timedelta(
            seconds=seconds_before_retry(0, 1, failure.retry_after, LONGEST_PAUSE.total_seconds())
        )
        now = timezone.now()
        logger.warning("An alert did not reach %s. %s", delivery.label, failure)
        _settle(
            delivery,
            cause=str(failure),
            next_try_at=now + max(wait, pause),
            not_before=now + pause if pause else None,
        )
        return failure
    _settle(delivery, status=Delivery.Status.SENT, url="", cause="", sent_at=timezone.now())
    return None


def _settle(delivery: Delivery, **fields: object) -> None:
    _pending().filter(pk=delivery.pk).update(claimed_until=None, **fields)
    delivery.refresh_from_db()
