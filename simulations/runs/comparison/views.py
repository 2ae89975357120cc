from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from simulations.runs.comparison.charts import curve_charts, difference_chart
from simulations.runs.comparison.differences import cautions, differences
from simulations.runs.comparison.selection import MAX_RUNS, ComparedRun, compare_url, select
from simulations.runs.tables import RunFilters, listed_runs

_OFFERED = 6


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    entries, problems = select(request.GET.getlist("run"))
    context = {"entries": entries, "problems": problems, "max_runs": MAX_RUNS, **_picker(request, entries)}
    if request.headers.get("HX-Target") == "offers":
        return render(request, "runs/comparison/offers.html", context)
    if len(entries) > 1:
        configs = [entry.run.config for entry in entries]
        context |= {
            "groups": differences(configs),
            "cautions": cautions(configs),
            "forest": difference_chart(entries),
            "curves": curve_charts(entries),
        }
    return render(request, "runs/comparison/page.html", context)


def _picker(request: HttpRequest, entries: list[ComparedRun]) -> dict[str, Any]:
    chosen = [entry.run for entry in entries]
    others = listed_runs().exclude(pk__in=[run.pk for run in chosen])
    search = RunFilters({"q": request.GET.get("q", "")}, others, request=request)
    matches = list(search.qs[: _OFFERED + 1]) if search.is_valid() else []
    return {
        "offers": [(run, compare_url([*chosen, run])) for run in matches[:_OFFERED]],
        "more_offers": len(matches) > _OFFERED,
    }
