"""Pages that ask before they remove a scenario or a part of one."""

from collections.abc import Callable

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.records.catalogue import ACTION
from simulations.records.scenario import Scenario
from simulations.scenarios import services
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.references import uses
from simulations.scenarios.views.create import form_page
from simulations.scenarios.views.edit import posted_version


@requires("scenarios.change_storedscenario")
@form_page
def persona(request: HttpRequest, pk: int) -> HttpResponse:
    return _remove(request, pk, "persona", services.remove_persona, lambda scenario, name: [])


@requires("scenarios.change_storedscenario")
@form_page
def feature(request: HttpRequest, pk: int) -> HttpResponse:
    return _remove(request, pk, "feature", services.remove_feature, uses)


@requires("scenarios.change_storedscenario")
@form_page
def action(request: HttpRequest, pk: int) -> HttpResponse:
    return _remove(
        request, pk, "action", services.remove_action, lambda scenario, name: uses(scenario, ACTION, name)
    )


def _remove(
    request: HttpRequest,
    pk: int,
    noun: str,
    remove: Callable[[StoredScenario, str, User, int], StoredScenario],
    lost_with: Callable[[Scenario, str], list[str]],
) -> HttpResponse:
    stored = get_object_or_404(StoredScenario, pk=pk)
    name = request.GET.get("name", "")
    if request.method != "POST":
        context = {"stored": stored, "name": name, "noun": noun, "lost": lost_with(stored.scenario, name)}
        return render(request, "scenarios/remove.html", context)
    try:
        remove(stored, name, user_of(request), posted_version(request))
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
        services.delete_scenario(stored, user_of(request), posted_version(request))
    except services.EditConflict as conflict:
        messages.error(request, f"Nothing was deleted. {conflict.problems['version']}")
        return redirect(stored)
    messages.success(request, f"Deleted {stored}.")
    return redirect("scenarios:list")
