from django.db.models import Q

from simulations.records.scenario import Scenario
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.shipped import EXAMPLES, shipped_scenarios


def all_scenarios() -> dict[str, Scenario]:
    """By name: the shipped ones, then the team's."""
    own = {stored.name: stored.scenario for stored in StoredScenario.objects.order_by("name")}
    return {name: each for name, each in shipped_scenarios().items() if name not in own} | own


def offered_shipped() -> dict[str, Scenario]:
    """The shipped scenarios, but for an example whose name one of the team's has."""
    taken = set(StoredScenario.objects.filter(name__in=EXAMPLES).values_list("name", flat=True))
    return {name: scenario for name, scenario in shipped_scenarios().items() if name not in taken}


def stored_named(name: str) -> StoredScenario | None:
    # PostgreSQL refuses even to look for a NUL.
    return None if "\x00" in name else StoredScenario.objects.filter(name=name).first()


def started_on(name: str) -> Q:
    """Matches work that was started on a scenario of this name, or on today's one before it was renamed."""
    stored, matches = stored_named(name), Q(scenario_name=name)
    for former, until in stored.former_names.items() if stored else ():
        matches |= Q(scenario_name=former, job__created_at__lte=until)
    return matches


def free_name(name: str) -> str:
    """`name`, or a variation of it that no scenario has."""
    return unused_name(name, {*shipped_scenarios(), *StoredScenario.objects.values_list("name", flat=True)})


def unused_name(name: str, taken: set[str]) -> str:
    candidate, copies = name, 0
    while candidate in taken:
        copies += 1
        candidate = f"{name[:88]} copy" + (f" {copies}" if copies > 1 else "")
    return candidate
