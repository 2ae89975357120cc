from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.edits import Edit
from oo_admin.pages.requests import user_of
from simulations.records.scenario import Persona, Scenario
from simulations.scenarios.forms.part import PartForm
from simulations.scenarios.forms.personas import PersonaForm
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.selectors import unused_name
from simulations.scenarios.services import EditConflict, delete_scenario, remove_persona, update_scenario
from simulations.scenarios.views.create import form_page

FormClass = Callable[[Scenario, QueryDict | None], PartForm]

# Posts that only ask for the form again, with a row more or less.
_ROW_BUTTONS = {"add", "remove"}


@requires("scenarios.change_storedscenario")
@form_page
def part(request: HttpRequest, pk: int, form_class: FormClass) -> HttpResponse:
    stored = get_object_or_404(StoredScenario, pk=pk)
    return _edit(request, stored, form_class)


@requires("scenarios.change_storedscenario")
@form_page
def persona(request: HttpRequest, pk: int) -> HttpResponse:
    """`?name=` edits that persona, and `?like=` adds a clone of it. With neither, it adds a plain one."""
    stored = get_object_or_404(StoredScenario, pk=pk)
    personas = {each.name: each for each in stored.scenario.personas}
    edited = personas.get(request.GET.get("name", ""))
    if edited is None:
        # A post goes on: someone removed the persona meanwhile, and what was typed must not be lost.
        if "name" in request.GET and request.method != "POST":
            raise Http404
        plain = Persona(name="New persona", weight=max(each.weight for each in personas.values()))
        model = personas.get(request.GET.get("like", ""), plain)
        edited = model.model_copy(update={"name": unused_name(model.name, set(personas))})
    return _edit(request, stored, partial(PersonaForm, persona=edited))


def _edit(request: HttpRequest, stored: StoredScenario, form_class: FormClass) -> HttpResponse:
    form = form_class(stored.scenario, None)
    edit = Edit(request, form.stored_values(), form.row_prefixes)
    if edit.data:
        form = form_class(stored.scenario, edit.data)
    version = _posted_version(request) if form.is_bound else stored.version
    # htmx posts for the preview.
    saving = form.is_bound and "HX-Request" not in request.headers and not _ROW_BUTTONS & set(request.POST)
    conflict = False
    if form.is_valid() and form.scenario and saving:
        try:
            update_scenario(stored, form.scenario, user_of(request), version)
        except EditConflict:
            # Once they have been told, saving again is their decision.
            stored = get_object_or_404(StoredScenario, pk=stored.pk)
            conflict, version = True, stored.version
        except InvalidInput as refusal:
            form.refuse(refusal)
        else:
            messages.success(request, "Saved. Earlier runs keep the scenario as it was.")
            return redirect(stored)
    clashes = sorted({str(form[name].label) for name in edit.clashes if name in form.fields})
    context = {"stored": stored, "form": form, "version": version, "saving": saving, "conflict": conflict}
    return render(
        request, form.page, context | {"edit": edit, "clashes": clashes}, status=409 if conflict else 200
    )


@requires("scenarios.change_storedscenario")
@form_page
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(StoredScenario, pk=pk)
    name = request.GET.get("name", "")
    if request.method != "POST":
        return render(request, "scenarios/remove_persona.html", {"stored": stored, "name": name})
    try:
        remove_persona(stored, name, user_of(request), _posted_version(request))
    except InvalidInput as refusal:
        messages.error(request, f"Nothing was removed. {refusal.reasons}")
    else:
        messages.success(request, f"Removed {name}.")
    return redirect(stored)


@requires("scenarios.delete_storedscenario")
@form_page
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(StoredScenario, pk=pk)
    if request.method != "POST":
        return render(request, "scenarios/delete.html", {"stored": stored})
    try:
        delete_scenario(stored, user_of(request), _posted_version(request))
    except EditConflict as conflict:
        messages.error(request, f"Nothing was deleted. {conflict.problems['version']}")
        return redirect(stored)
    messages.success(request, f"Deleted {stored}.")
    return redirect("scenarios:list")


def _posted_version(request: HttpRequest) -> int:
    try:
        return int(request.POST.get("version", ""))
    except ValueError:
        return 0
