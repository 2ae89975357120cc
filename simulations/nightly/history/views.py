import calendar

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from simulations.nightly.history.charts import trends
from simulations.nightly.history.entries import NightEntry, good_nights, streaks_after
from simulations.nightly.history.months import month_named, month_of, shifted
from simulations.nightly.history.standings import schedule_standing
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.plan import is_outdated
from simulations.nightly.selectors import nights_so_far, stalled_night
from simulations.tuning.selectors import listed_tunings


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(Schedule, pk=pk)
    nights, good = schedule.nights.order_by("-slot"), good_nights(schedule)
    ended = nights_so_far(schedule, timezone.now()).exclude(status=NightStatus.RUNNING)
    last = ended.first() or nights.exclude(status=NightStatus.RUNNING).first()
    good_so_far = [each for each in good if last and each[0].slot <= last.slot]
    # A night that ran ahead of its slot is older than the slot says.
    good_so_far.sort(key=lambda each: (not each[1].late, each[0].pk))
    first = nights.last()
    current = timezone.now().astimezone(schedule.zone).date().replace(day=1)
    month = month_named(request.GET.get("month", "")) or current
    context = {
        "schedule": schedule,
        "standing": schedule_standing(schedule),
        "last": last and NightEntry(last),
        "running": nights.filter(status=NightStatus.RUNNING).first(),
        "streaks": streaks_after(*good_so_far[-1]) if good_so_far else None,
        "trends": trends(good),
        "changed": [
            (night, each)
            for night, each in reversed(good)
            if each.changes or each.regressed or each.recovered
        ],
        "months": [month_of(schedule, each) for each in (shifted(month, -1), month)],
        "weekdays": calendar.day_abbr,
        "earlier": shifted(month, -2) if first and first.local_slot.date() < shifted(month, -1) else None,
        "later": shifted(month, 2) if month < current else None,
    }
    return render(request, "nightly/history/detail.html", context)


@require_safe
def night(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Night.objects.select_related("schedule", "run__job", "canary__job"), pk=pk)
    others = shown.schedule.nights.order_by("slot").defer("findings")
    context = {
        "night": shown,
        "entry": NightEntry(shown),
        "outdated": shown.can_retry and is_outdated(shown),
        "tunings": listed_tunings().filter(nights=shown),
        "stalled": shown if shown == stalled_night(shown.schedule, timezone.now()) else None,
        "previous": others.filter(slot__lt=shown.slot).last(),
        "following": others.filter(slot__gt=shown.slot).first(),
    }
    return render(request, "nightly/history/night.html", context)
