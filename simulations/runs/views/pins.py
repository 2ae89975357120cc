from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.runs.models import Run
from simulations.runs.services import set_pinned


@requires("runs.change_run")
@require_POST
def pin(request: HttpRequest, pk: UUID, pinned: bool) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    set_pinned(run, user_of(request), pinned)
    return redirect(run)
