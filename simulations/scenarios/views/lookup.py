"""In a URL, a shipped scenario goes by its name and a stored one by its number, which outlasts a renaming."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from simulations.records.scenario import Scenario
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.selectors import stored_named
from simulations.scenarios.shipped import shipped_scenarios


def find(key: str) -> tuple[Scenario, StoredScenario | None]:
    if shipped := shipped_scenarios().get(key):
        own = stored_named(key)
        return (own.scenario, own) if own else (shipped, None)
    if not key.isdecimal() or len(key) > 18:
        raise Http404
    stored = get_object_or_404(StoredScenario, pk=key)
    return stored.scenario, stored
