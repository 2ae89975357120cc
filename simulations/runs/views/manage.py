"""Writing about a run, and deleting it."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.deletion import confirm_deletion
from oo_admin.pages.requests import user_of
from simulations.runs.deletion import delete_run, obstacle_to_deleting
from simulations.runs.forms import NotesForm
from simulations.runs.models import EventBatch
from simulations.runs.notes import annotate_run, notes_version, tags_in_use
from simulations.runs.retention import storage_of
from simulations.runs.views.detail import run_or_404


@requires("runs.change_run")
@require_http_methods(["GET", "HEAD", "POST"])
def notes(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    initial = {"notes": run.notes, "tags": ", ".join(run.tags.split())}
    form = NotesForm(request.POST if request.method == "POST" else None, initial=initial)
    seen = request.POST.get("seen", notes_version(run))
    if form.is_valid():
        try:
            annotate_run(run, user_of(request), seen=seen, **form.cleaned_data)
            return redirect(run)
        except InvalidInput as refusal:
            for field, problem in refusal.problems.items():
                form.add_error(field or None, problem)
    if form.non_field_errors():
        seen = notes_version(run)
    return render(request, "runs/notes.html", {"run": run, "form": form, "seen": seen, "tags": tags_in_use()})


@requires("runs.delete_run")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    if request.method == "POST":
        return confirm_deletion(request, run, lambda _, user: delete_run(run, user), "runs:list")
    storage = storage_of(EventBatch.objects.filter(shard__run=run))
    context = {"run": run, "obstacle": obstacle_to_deleting(run), "storage": storage}
    return render(request, "runs/delete.html", context)
