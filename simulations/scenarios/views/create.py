from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.records.scenario import Persona, Scenario
from simulations.scenarios.forms.whole import AboutForm, ImportForm, NewForm
from simulations.scenarios.selectors import free_name
from simulations.scenarios.services import create_scenario
from simulations.scenarios.shipped import shipped_scenarios
from simulations.scenarios.views.lookup import find

form_page = require_http_methods(["GET", "HEAD", "POST"])


@requires("scenarios.add_storedscenario")
@form_page
def new(request: HttpRequest) -> HttpResponse:
    plain = Scenario(
        name="New", personas=(Persona(name="Everyone"),), tasks=shipped_scenarios()["default"].tasks
    )
    form = NewForm(plain, request.POST or None)
    explanation = "It starts with one persona who has no preferences, and the default tasks and rewards."
    return _create(request, form, "New scenario", explanation, origin="")


@requires("scenarios.add_storedscenario")
@form_page
def clone(request: HttpRequest, key: str) -> HttpResponse:
    original, _ = find(key)
    form = AboutForm(original, request.POST or None)
    form.initial["name"] = free_name(original.name)
    explanation = (
        "The clone starts with the same personas, features, tasks and rewards, and is yours to edit."
    )
    return _create(request, form, f"Clone {original.name}", explanation, f"Cloned from {original.name}.")


@requires("scenarios.add_storedscenario")
@form_page
def import_file(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    explanation = "Export any scenario to see what a file looks like."
    return _create(request, form, "Import a scenario", explanation, "Imported.")


def _create(
    request: HttpRequest, form: AboutForm | ImportForm, title: str, explanation: str, origin: str
) -> HttpResponse:
    if form.is_valid() and form.scenario:
        try:
            stored = create_scenario(form.scenario, user_of(request), origin)
        except InvalidInput as refusal:
            form.refuse(refusal)
        else:
            messages.success(request, f"Created {stored}.")
            return redirect(stored)
    return render(request, "scenarios/new.html", {"form": form, "title": title, "explanation": explanation})
