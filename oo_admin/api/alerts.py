"""The API's routes for alerts, their recipients and their deliveries. No answer holds a webhook's URL."""

from datetime import datetime
from typing import Literal, Self

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import BaseModel, Field

from oo_admin.alerts import services
from oo_admin.alerts.delivery import NOTHING_TO_TRY, try_now
from oo_admin.alerts.forms import MAX_ADDRESS, MAX_NOTE
from oo_admin.alerts.models import Alert, Channel, Delivery, Recipient
from oo_admin.alerts.selectors import failing, history
from oo_admin.alerts.transports import NotSent, send_test
from oo_admin.api.bodies import Secret, StrictBody
from oo_admin.api.conventions import Page, Paging, Refused, answer, errors, found
from oo_admin.api.keys import IdempotencyKey, made_once
from oo_admin.api.refusals import renaming
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of

router = Router(tags=["Alerts"])

ONE = "/recipients/{int:id}"


class NewRecipient(StrictBody):
    address: Secret = Field(max_length=MAX_ADDRESS, description="An email address, or a webhook's URL.")
    note: str = Field(default="", max_length=MAX_NOTE)


class WebhookUrl(StrictBody):
    url: Secret = Field(max_length=MAX_ADDRESS)


class RecipientState(BaseModel):
    id: int
    channel: Literal["email", "webhook"]
    address: str = Field(description="An email address, or the host of a webhook.")
    note: str
    problem: str | None = Field(description="Why its URL must be entered again.")

    @classmethod
    def of(cls, recipient: Recipient, request: HttpRequest) -> Self:
        return cls(
            id=recipient.pk,
            channel=recipient.channel,
            address=recipient.address,
            note=recipient.note,
            problem=recipient.key_problem or None,
        )


class TestMessage(BaseModel):
    accepted: bool = Field(description="By the mail server or the webhook.")
    cause: str | None = Field(description="Why it was not.")


class DeliveryState(BaseModel):
    id: int
    alert_id: int
    recipient_id: int | None = Field(description="Null for a ping, and once the recipient is removed.")
    to: str
    channel: Literal["email", "webhook", "ping"]
    status: Literal["pending", "sent", "dropped"]
    attempts: int
    cause: str | None = Field(description="Why the last attempt failed, or why it was dropped.")
    next_try_at: datetime | None
    sent_at: datetime | None

    @classmethod
    def of(cls, delivery: Delivery, request: HttpRequest) -> Self:
        return cls(
            id=delivery.pk,
            alert_id=delivery.alert_id,
            recipient_id=delivery.recipient_id,
            to=delivery.label,
            channel=delivery.channel,
            status=delivery.status,
            attempts=delivery.attempts,
            cause=delivery.cause or None,
            next_try_at=delivery.next_try_at if delivery.status == Delivery.Status.PENDING else None,
            sent_at=delivery.sent_at,
        )


class RaisedAlert(BaseModel):
    id: int
    kind: str
    subject: str
    body: str
    created_at: datetime
    url: str | None = Field(description="The page that it is about.")
    deliveries: list[DeliveryState]

    @classmethod
    def of(cls, alert: Alert, request: HttpRequest) -> Self:
        return cls(
            id=alert.pk,
            kind=alert.kind,
            subject=alert.subject,
            body=alert.body,
            created_at=alert.created_at,
            url=request.build_absolute_uri(alert.path) if alert.path else None,
            deliveries=[DeliveryState.of(each, request) for each in alert.deliveries.all()],
        )


class AlertQuery(Paging):
    failing: bool = Field(default=False, description="True lists only those with a delivery that is failing.")


@router.get("/alerts", url_name="alerts", response={200: Page[RaisedAlert]} | errors())
def list_alerts(request: HttpRequest, query: Query[AlertQuery]) -> HttpResponse:
    """Newest first, each with its deliveries."""
    alerts = history().filter(pk__in=failing().values("alert")) if query.failing else history()
    return query.page(request, alerts, RaisedAlert.of)


@router.post(
    "/deliveries/{int:id}/retry",
    url_name="retry_delivery",
    response={200: DeliveryState} | errors(403, 404, 409),
)
@requires("alerts.change_delivery")
def retry_delivery(request: HttpRequest, id: int) -> HttpResponse:
    """Try it now. `status` and `cause` say how that went."""
    delivery = found(Delivery.objects.all(), "delivery", id)
    if not try_now(delivery):
        raise Refused(409, NOTHING_TO_TRY)
    return answer(DeliveryState.of(delivery, request))


@router.post(
    "/recipients", url_name="recipients", response={201: RecipientState} | errors(400, 403, 409, 413)
)
@requires("alerts.add_recipient")
def create_recipient(
    request: HttpRequest, body: Body[NewRecipient], key: IdempotencyKey = None
) -> HttpResponse:
    """It gets every alert from now on."""

    def make() -> Recipient:
        with renaming("", "address"):
            return services.add_recipient(body.address, user_of(request), body.note)

    recipient = made_once(request, key, body, Recipient, make)
    location = {"Location": reverse("api:recipient", args=[recipient.pk])}
    return answer(RecipientState.of(recipient, request), 201, location)


@router.get("/recipients", url_name="recipients", response={200: Page[RecipientState]} | errors())
def list_recipients(request: HttpRequest, query: Query[Paging]) -> HttpResponse:
    """Email addresses, then webhooks."""
    return query.page(request, Recipient.objects.all(), RecipientState.of)


@router.get(ONE, url_name="recipient", response={200: RecipientState} | errors(404))
def get_recipient(request: HttpRequest, id: int) -> HttpResponse:
    """Of a webhook's URL, only the host is given."""
    return answer(RecipientState.of(found(Recipient.objects.all(), "recipient", id), request))


@router.delete(ONE, url_name="recipient", response={204: None} | errors(403, 404))
@requires("alerts.delete_recipient")
def delete_recipient(request: HttpRequest, id: int) -> HttpResponse:
    """Whatever it has not been sent yet is dropped."""
    services.remove_recipient(found(Recipient.objects.all(), "recipient", id).pk, user_of(request))
    return HttpResponse(status=204)


@router.put(
    f"{ONE}/url", url_name="recipient_url", response={200: RecipientState} | errors(400, 403, 404, 413)
)
@requires("alerts.change_recipient")
def change_recipient_url(request: HttpRequest, id: int, body: Body[WebhookUrl]) -> HttpResponse:
    """What is waiting for the webhook goes to the new URL at once."""
    webhook = found(Recipient.objects.filter(channel=Channel.WEBHOOK), "webhook", id)
    with renaming("", "url"):
        services.change_url(webhook, body.url, user_of(request))
    return answer(RecipientState.of(webhook, request))


@router.post(f"{ONE}/test", url_name="test_recipient", response={200: TestMessage} | errors(403, 404))
@requires("alerts.change_recipient")
def test_recipient(request: HttpRequest, id: int) -> HttpResponse:
    """Send it a test message now. Nothing is stored."""
    recipient = found(Recipient.objects.all(), "recipient", id)
    try:
        send_test(recipient.channel, recipient.destination, reverse("alerts:list"))
    except NotSent as error:
        return answer(TestMessage(accepted=False, cause=str(error)))
    return answer(TestMessage(accepted=True, cause=None))
