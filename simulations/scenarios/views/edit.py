from collections.abc import Callable, Container
from functools import partial

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.edits import Edit
from oo_admin.pages.requests import user_of
from simulations.records.scenario import Persona, Scenario
from simulations.scenarios.forms.actions import ActionForm
from simulations.scenarios.forms.features import FeatureForm, OwnDistributionForm
from simulations.scenarios.forms.part import PartForm
from simulations.scenarios.forms.personas import PersonaForm
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.preview_cases import usual_in_words
from simulations.scenarios.selectors import unused_name
from simulations.scenarios.services import EditConflict, update_scenario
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
    edited = personas.get(_asked_for(request, personas))
    if edited is None:
        plain = Persona(name="New persona", weight=max(each.weight for each in personas.values()))
        model = personas.get(request.GET.get("like", ""), plain)
        edited = model.model_copy(update={"name": unused_name(model.name, set(personas))})
    return _edit(request, stored, partial(PersonaForm, persona=edited))


@requires("scenarios.change_storedscenario")
@form_page
def of_tasks(request: HttpRequest, pk: int, form_class: FormClass) -> HttpResponse:
    """A part that a catalogue lacks."""
    stored = get_object_or_404(StoredScenario, pk=pk)
    return redirect(stored) if stored.scenario.actions else _edit(request, stored, form_class)


@requires("scenarios.change_storedscenario")
@form_page
def feature(request: HttpRequest, pk: int) -> HttpResponse:
    """`?name=` edits that feature. Without it, one is added."""
    stored = get_object_or_404(StoredScenario, pk=pk)
    return _edit(request, stored, partial(FeatureForm, name=_asked_for(request, stored.scenario.features)))


@requires("scenarios.change_storedscenario")
@form_page
def action(request: HttpRequest, pk: int) -> HttpResponse:
    """`?name=` edits that action of the catalogue. Without it, one is added."""
    stored = get_object_or_404(StoredScenario, pk=pk)
    if not (names := [each.name for each in stored.scenario.actions]):
        return redirect(stored)
    return _edit(request, stored, partial(ActionForm, name=_asked_for(request, names)))


@requires("scenarios.change_storedscenario")
@form_page
def distribution(request: HttpRequest, pk: int) -> HttpResponse:
    """Of the user feature `?name=`, among the users of `?persona=`."""
    stored = get_object_or_404(StoredScenario, pk=pk)
    name, whose = request.GET.get("name", ""), request.GET.get("persona")
    declared, personas = stored.scenario.features.get(name), [each.name for each in stored.scenario.personas]
    if declared is None or declared.of != "user" or whose not in personas:
        messages.error(request, "The scenario has no such persona or user feature any more.")
        return redirect(stored)
    return _edit(request, stored, partial(OwnDistributionForm, name=name, persona=personas.index(whose)))


def _asked_for(request: HttpRequest, names: Container[str]) -> str:
    """Empty for a new one. A post goes on even if someone removed it meanwhile, so that no typing is lost."""
    name = request.GET.get("name", "")
    if "name" in request.GET and name not in names and request.method != "POST":
        raise Http404
    return name


def _edit(request: HttpRequest, stored: StoredScenario, form_class: FormClass) -> HttpResponse:
    form = form_class(stored.scenario, None)
    edit = Edit(request, form.stored_values(request.POST), form.row_prefixes)
    if edit.data:
        form = form_class(stored.scenario, edit.data)
    version = posted_version(request) if form.is_bound else stored.version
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
    context |= {"edit": edit, "clashes": clashes, "usual": usual_in_words(form.scenario or stored.scenario)}
    return render(request, form.page, context, status=409 if conflict else 200)


def posted_version(request: HttpRequest) -> int:
    try:
        return int(request.POST.get("version", ""))
    except ValueError:
        return 0
