from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from oo_admin.jobs.models import Status
from simulations.runs.judges.agreement import ACTIONS, confusions
from simulations.runs.model_judging.storage import agreement_of
from simulations.runs.views.detail import frame_context, run_or_404


@require_safe
def agreement(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    if run.job.status != Status.DONE or not run.config.judge.model:
        messages.info(request, "Only a finished, model-judged run has an agreement report.")
        return redirect(run)
    context = {"confusions": confusions(agreement_of(run), run.config.persona_names), "actions": ACTIONS}
    return render(request, "model_judging/agreement.html", frame_context(run) | context)
