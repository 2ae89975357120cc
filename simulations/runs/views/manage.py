"""Writing about a run, and deleting it."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.edits import Edit, shown_values
from oo_admin.pages.forms import refusals_on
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
    edit = Edit(request, shown_values(NotesForm(initial=initial)))
    form = NotesForm(edit.data, initial=initial)
    seen = request.POST.get("seen", notes_version(run))
    if form.is_valid():
        with refusals_on(form):
            annotate_run(run, user_of(request), seen=seen, **form.cleaned_data)
            return redirect(run)
    if form.non_field_errors():
        seen = notes_version(run)
    context = {"run": run, "form": form, "edit": edit, "seen": seen, "tags": tags_in_use()}
    return render(request, "runs/notes.html", context)


@requires("runs.delete_run")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    storage, obstacle = storage_of(EventBatch.objects.filter(shard__run=run)), obstacle_to_deleting(run)
    return deletion_page(
        request,
        run,
        lambda _, user: delete_run(run, user),
        "runs:list",
        "runs/delete.html",
        obstacle,
        storage=storage,
    )
