from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.alerts.delivery import NOTHING_TO_TRY, try_now
from oo_admin.alerts.forms import RecipientForm, WebhookUrlForm
from oo_admin.alerts.models import Channel, Delivery, Recipient
from oo_admin.alerts.selectors import failing, history
from oo_admin.alerts.services import add_recipient, change_url, remove_recipient
from oo_admin.alerts.transports import NO_EMAIL, NotSent, send_test
from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.requests import user_of

_PER_PAGE = 25


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    context = {
        "recipients": Recipient.objects.all(),
        "no_email": "" if settings.OO_EMAIL_URL else NO_EMAIL,
        "n_failing": failing().count(),
        "page": Paginator(history(), _PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "alerts/overview.html", context)


@requires("alerts.add_recipient")
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = RecipientForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            recipient = add_recipient(by=user_of(request), **form.cleaned_data)
        except InvalidInput as error:
            form.add_error("address", str(error))
        else:
            messages.success(request, f"{recipient} was added. Send a test to be sure that alerts arrive.")
            return redirect("alerts:list")
    return render(request, "alerts/new.html", {"form": form, "email_is_set": bool(settings.OO_EMAIL_URL)})


@requires("alerts.change_recipient")
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def url(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_object_or_404(Recipient, pk=pk, channel=Channel.WEBHOOK)
    form = WebhookUrlForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            change_url(webhook, form.cleaned_data["address"], user_of(request))
            messages.success(request, f"The URL of {webhook} was saved.")
            return redirect("alerts:list")
        webhook.refresh_from_db()
    return render(request, "alerts/url.html", {"form": form, "recipient": webhook})


@requires("alerts.delete_recipient")
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    if recipient := remove_recipient(pk, user_of(request)):
        messages.success(request, f"{recipient} was removed.")
    else:
        messages.info(request, "That recipient was removed already.")
    return redirect("alerts:list")


@requires("alerts.change_recipient")
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    recipient = get_object_or_404(Recipient, pk=pk)
    try:
        send_test(recipient.channel, recipient.destination, reverse("alerts:list"))
    except NotSent as error:
        messages.error(request, f"The test did not reach {recipient}. {error}")
    else:
        taker = "The mail server" if recipient.channel == Channel.EMAIL else "The webhook"
        messages.success(request, f"{taker} accepted the test for {recipient}.")
    return redirect("alerts:list")


@requires("alerts.change_delivery")
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery, pk=pk)
    if not try_now(delivery):
        messages.info(request, NOTHING_TO_TRY)
    elif delivery.status == Delivery.Status.SENT:
        messages.success(request, f"It was delivered to {delivery.label}.")
    else:
        messages.error(request, f"It did not reach {delivery.label}. {delivery.cause}")
    return redirect("alerts:list")
