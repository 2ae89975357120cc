"""An experiment's page, as it stands or as it stood after an earlier round."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_htmx.http import HTMX_STOP_POLLING, trigger_client_event

from simulations.experiments.advice import advise
from simulations.experiments.charts import allocation_chart, lift_chart
from simulations.experiments.core.report import CREDIBLE_STABILITY, Figure, Lift, RoundReport
from simulations.experiments.models import Experiment
from simulations.experiments.services import obstacle_to_round
from simulations.experiments.sources.traits import covariate_meanings


@require_safe
def detail(request: HttpRequest, pk: UUID, number: int | None = None) -> HttpResponse:
    experiment = get_object_or_404(
        Experiment.objects.select_related("job", "created_by", "calibration"), pk=pk
    )
    state = experiment.state()
    if number is not None and not 1 <= number <= len(state.history):
        raise Http404("This experiment has no such round.")
    history = state.history[:number]
    then = state.model_copy(update={"history": history})
    headline, stop, details = then.summary.partition(". ")
    context: dict[str, Any] = {
        "experiment": experiment,
        "settings": experiment.settings,
        "state": state,
        "number": len(history),
        "next_number": len(state.history) + 1,
        "is_latest": len(history) == len(state.history),
        "headline": headline + stop,
        "details": details,
        "confidence": then.confidence if history else "",
        "candidates": then.graduation_candidates(),
        "advice": advise(state, experiment.source),
        "can_change": request.user.has_perm("experiments.change_experiment")
        and not obstacle_to_round(experiment, experiment.n_rounds),
        "can_cap": request.user.has_perm("experiments.change_experiment") and not experiment.is_busy,
        "simulation_differs": experiment.simulation
        and experiment.calibration
        and experiment.calibration.config.simulation != experiment.simulation,
        "traits": experiment.simulation and covariate_meanings(experiment.simulation.scenario),
        "credible": CREDIBLE_STABILITY,
    }
    if history:
        context |= {
            "report": history[-1],
            "outlier_lifts": _with_and_without(history[-1]),
            "distrust": _why_segments_mislead(history[-1]),
            "stored": experiment.rounds.values("file_name", "stored_at").get(index=len(history) - 1),
            "lift_chart": lift_chart(history[-1]),
            "allocation_chart": allocation_chart(history),
        }
    return render(request, "experiments/detail.html", context)


def _why_segments_mislead(report: RoundReport) -> str:
    if report.doubts:
        return "visitors were not assigned as stated"
    return "they were fitted with the extreme outcomes" if report.outliers else ""


def _with_and_without(report: RoundReport) -> list[tuple[Lift, Figure | None]]:
    outliers = report.outliers
    return [(lift, outliers.lifts_without[lift.treatment]) for lift in report.lifts] if outliers else []


@require_safe
@never_cache
def watch(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    """Reloads the page once round `number` is stored, so that a long job shows each round as it comes."""
    if Experiment.objects.filter(pk=pk, n_rounds__lt=number).exists():
        return HttpResponse(status=204)
    return trigger_client_event(HttpResponse(status=HTMX_STOP_POLLING), "oo:reload")
