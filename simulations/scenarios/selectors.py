from simulations.records.scenario import Scenario
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.shipped import shipped_scenarios


def all_scenarios() -> dict[str, Scenario]:
    """By name: the shipped ones, then the team's."""
    own = {stored.name: stored.scenario for stored in StoredScenario.objects.order_by("name")}
    return shipped_scenarios() | own


def stored_named(name: str) -> StoredScenario | None:
    # PostgreSQL refuses even to look for a NUL.
    return None if "\x00" in name else StoredScenario.objects.filter(name=name).first()


def free_name(name: str) -> str:
    """`name`, or a variation of it that no scenario has."""
    return unused_name(name, {*shipped_scenarios(), *StoredScenario.objects.values_list("name", flat=True)})


def unused_name(name: str, taken: set[str]) -> str:
    candidate, copies = name, 0
    while candidate in taken:
        copies += 1
        candidate = f"{name[:88]} copy" + (f" {copies}" if copies > 1 else "")
    return candidate
