from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.alerts.models import Recipient
from oo_admin.alerts.selectors import failing
from oo_admin.pages.access import requires
from oo_admin.pages.edits import Edit, shown_values
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.requests import submission_key, user_of
from simulations.nightly import nights, services
from simulations.nightly.forms import ScheduleForm, TimingForm
from simulations.nightly.history.standings import standings
from simulations.nightly.models import Night, Schedule
from simulations.nightly.plan import is_outdated
from simulations.nightly.slots import in_words, zone_names

_form_methods = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
def schedules(request: HttpRequest) -> HttpResponse:
    context = {
        "standings": standings(),
        "fires": settings.OO_FIRE_SCHEDULES,
        "n_failing": failing().count(),
        "anyone_is_told": Recipient.objects.exists(),
    }
    return render(request, "nightly/schedules.html", context)


@requires("nightly.add_schedule")
@_form_methods
def new(request: HttpRequest) -> HttpResponse:
    return _form_page(request, Schedule())


@requires("nightly.change_schedule")
@_form_methods
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    return _form_page(request, get_object_or_404(Schedule, pk=pk))


def _form_page(request: HttpRequest, schedule: Schedule) -> HttpResponse:
    edit = Edit(request, shown_values(ScheduleForm(None, schedule)))
    form = ScheduleForm(edit.data, schedule)
    for name in edit.clashes:
        form.add_error(name, "Someone else changed this meanwhile. Saving again replaces their value.")
    title = f"Edit {schedule}" if schedule.pk else "New schedule"
    if form.is_valid():
        with refusals_on(form):
            services.save_schedule(schedule, form.cleaned_data, user_of(request))
            messages.success(request, f"Saved {schedule}.")
            return redirect("nightly:list")
    context = {"form": form, "edit": edit, "schedule": schedule, "title": title, "zones": zone_names()}
    return render(request, "nightly/schedule_form.html", context)


@require_safe
def preview(request: HttpRequest) -> HttpResponse:
    form = TimingForm(request.GET)
    if not form.is_valid():
        return render(request, "nightly/firings.html", {"form": form})
    firings = [f"{each:%a %Y-%m-%d %H:%M %Z}" for each in form.next_firings()]
    context = {"firings": firings, "words": in_words(form.cleaned_data["cron"])}
    return render(request, "nightly/firings.html", context)


@requires("nightly.change_schedule")
@require_POST
def pause(request: HttpRequest, pk: int) -> HttpResponse:
    paused = "resume" not in request.POST
    services.save_schedule(get_object_or_404(Schedule, pk=pk), {"paused": paused}, user_of(request))
    return redirect("nightly:list")


@requires("nightly.delete_schedule")
@_form_methods
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(Schedule, pk=pk)
    if request.method != "POST":
        return render(request, "nightly/schedule_delete.html", {"schedule": schedule})
    try:
        services.delete_schedule(schedule, user_of(request))
    except nights.Busy as busy:
        messages.warning(request, f"{schedule} was not deleted. {busy}")
    except Schedule.DoesNotExist:
        raise Http404 from None
    else:
        messages.success(request, f"Deleted {schedule}.")
    return redirect("nightly:list")


@requires("nightly.add_night")
@require_POST
def run_now(request: HttpRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(Schedule, pk=pk)
    try:
        return redirect(nights.run_now(schedule, user_of(request), submission_key(request)))
    except nights.Busy as busy:
        messages.warning(request, f"Nothing new was started. {busy}")
        return redirect(busy.night)
    except Schedule.DoesNotExist:
        raise Http404 from None


@requires("nightly.add_night")
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    night = get_object_or_404(Night, pk=pk)
    outdated = is_outdated(night)
    try:
        if nights.retry_night(night, user_of(request)) and outdated:
            messages.info(request, "The settings have changed since, so the night starts anew with them.")
    except nights.Busy as busy:
        messages.warning(request, f"Nothing new was started. {busy}")
    except Schedule.DoesNotExist:
        raise Http404 from None
    return redirect(night)
