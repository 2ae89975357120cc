from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.records.totals import Tally
from simulations.runs.selectors import result_of, tally_of
from simulations.runs.views.detail import frame_context, run_or_404
from simulations.runs.what_if import changed_verdict
from simulations.runs.what_if_form import WhatIfForm, what_if_query
from simulations.stats.flips import find_flips
from simulations.stats.what_if import Assumptions, TooFewUsers, scarce_personas


@require_safe
def what_if(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    result = result_of(run)
    if result is None:
        messages.error(request, "This run has not finished, so there is no verdict to recompute.")
        return redirect(run)
    config, tally, stored = run.config, tally_of(run), result.verdict
    form = WhatIfForm(request.GET, config, tally)
    context = {
        "form": form,
        "stored": stored,
        "flips": [
            (flip, what_if_query(config, flip.assumptions)) for flip in find_flips(config, tally, stored)
        ],
        "scarce": scarce_personas(config, tally, Assumptions.of(config).mix),
        **(_answer(config, tally, stored, form.assumptions) if form.is_valid() else {}),
    }
    return render(request, "runs/what_if.html", frame_context(run) | context)


def _answer(config: RunConfig, tally: Tally, stored: Verdict, assumptions: Assumptions) -> dict[str, Any]:
    try:
        verdict = changed_verdict(config, tally, assumptions)
    except TooFewUsers as error:
        return {"unanswerable": error.personas}
    if verdict is None:
        return {"verdict": stored}
    new_mix = not assumptions.has_mix_of(Assumptions.of(config))
    pairs = list(zip(stored.comparisons, verdict.comparisons, strict=True))
    return {"verdict": verdict, "is_changed": True, "new_mix": new_mix, "pairs": pairs}
