from datetime import timedelta
from http import HTTPStatus
from typing import Any
from zlib import crc32

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.alerts.models import Recipient
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.requests import user_of
from policies.serving.selectors import running_trial
from simulations.live.charts import charts_of
from simulations.live.forms import SelectionForm, SilenceForm
from simulations.live.models import SilenceAlert
from simulations.live.records import LiveReport
from simulations.live.report import has_traffic, live_report, today
from simulations.live.silence import last_reward_at, set_silence_alert
from simulations.trials.selectors import result_of

ROWS_PER_PAGE = 31
PRESET_DAYS = (7, 30, 90)
DAYS_ON_HOME_PAGE = 7


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    form = SelectionForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            context |= _figures(request, live_report(**form.cleaned_data))
    if "state" in context and request.GET.get("shown") == context["state"]:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    context |= {
        "simulated": form.cleaned_data["simulated"],
        "presets": {days: (today() - timedelta(days=days - 1)).isoformat() for days in PRESET_DAYS},
    }
    return render(request, "live/overview.html", context)


def _figures(request: HttpRequest, report: LiveReport) -> dict[str, Any]:
    alert = SilenceAlert.objects.first()
    series = {each.policy: index for index, each in enumerate(report.policies)}
    rows = [(day, series[day.policy]) for day in sorted(report.days, key=lambda row: row.day, reverse=True)]
    return {
        "report": report,
        "charts": charts_of(report) if report.days else {},
        "page": Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page")),
        "had_traffic": has_traffic(simulated=report.simulated, by_name=report.by_name),
        "has_simulated": has_traffic(simulated=True),
        "has_by_name": has_traffic(simulated=report.simulated, by_name=True),
        "origin": request.build_absolute_uri("/").removesuffix("/"),
        "alert": alert,
        "last_reward_at": last_reward_at(),
        # A poll that finds this unchanged leaves the page alone.
        "state": str(crc32(f"{report.model_dump_json()}{alert and alert.silent_since}".encode())),
    }


def home_panels() -> dict[str, Any]:
    """The context of `live/panels.html`."""
    trial = running_trial()
    start = today() - timedelta(days=DAYS_ON_HOME_PAGE - 1)
    return {
        "live": live_report(start) if has_traffic(simulated=False) else None,
        "silence": SilenceAlert.objects.exclude(silent_since=None).first(),
        "trial": trial,
        "trial_result": result_of(trial) if trial else None,
    }


@require_safe
def panels(request: HttpRequest) -> HttpResponse:
    return render(request, "live/panels.html", home_panels())


@requires("live.change_silencealert")
@require_http_methods(["GET", "HEAD", "POST"])
def silence_alert(request: HttpRequest) -> HttpResponse:
    if "off" in request.POST:
        set_silence_alert(None, user_of(request))
        messages.success(request, "The alert is off.")
        return redirect("live:overview")
    alert = SilenceAlert.objects.first()
    form = SilenceForm(request.POST or None, initial={"minutes": alert.minutes if alert else 60})
    if form.is_valid():
        with refusals_on(form):
            set_silence_alert(form.cleaned_data["minutes"], user_of(request))
            messages.success(request, "The alert is on.")
            return redirect("live:overview")
    context = {"form": form, "alert": alert, "anyone_is_told": Recipient.objects.exists()}
    return render(request, "live/silence_alert.html", context)
