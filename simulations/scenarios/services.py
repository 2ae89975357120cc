"""Changing the team's scenarios. The shipped ones are not stored, so nothing here can change them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from oo_admin import audit
from oo_admin.errors import InvalidInput
from simulations.records.scenario import Scenario
from simulations.scenarios.changes import changes_in_words
from simulations.scenarios.files import check_fits_a_file
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.references import without_action, without_feature
from simulations.scenarios.shipped import is_reserved
from simulations.scenarios.validation import parse_scenario


class EditConflict(InvalidInput):
    """Someone else saved or deleted the scenario since the version that a change started from."""

    def __init__(self) -> None:
        super().__init__({"version": "Someone else has changed this scenario since you opened it."})


def create_scenario(scenario: Scenario, user: User | None, origin: str = "") -> StoredScenario:
    """`origin` tells the audit log where it came from. Raises `InvalidInput`."""
    check_fits_a_file(scenario)
    with _claiming(scenario.name):
        stored = StoredScenario.objects.create(**_columns(scenario, user))
        audit.record(user, stored, audit.Action.CREATED, origin)
    return stored


def update_scenario(
    stored: StoredScenario, scenario: Scenario, user: User | None, version: int
) -> StoredScenario:
    """Replace `version`, and return the new row. Raises `InvalidInput`, of which `EditConflict` is one."""
    if version != stored.version:
        raise EditConflict
    if not (changes := changes_in_words(stored.scenario, scenario)):
        return stored
    check_fits_a_file(scenario)
    is_renamed = scenario.name != stored.name
    former = stored.former_names | ({stored.name: timezone.now().isoformat()} if is_renamed else {})
    with _claiming(scenario.name):
        unchanged = StoredScenario.objects.filter(pk=stored.pk, version=version)
        if not unchanged.update(version=version + 1, former_names=former, **_columns(scenario, user)):
            raise EditConflict
        saved = StoredScenario.objects.get(pk=stored.pk)
        audit.record(user, saved, audit.Action.CHANGED, changes)
    return saved


def remove_persona(stored: StoredScenario, name: str, user: User | None, version: int) -> StoredScenario:
    """Raises `InvalidInput`."""
    others = [persona for persona in stored.scenario.personas if persona.name != name]
    if len(others) == len(stored.scenario.personas):
        raise InvalidInput({"personas": f"There is no persona named {name!r}."})
    if not any(persona.weight for persona in others):
        raise InvalidInput({"personas": "Another persona must have a weight above zero first."})
    return update_scenario(
        stored, parse_scenario(dict(stored.scenario) | {"personas": others}), user, version
    )


def remove_feature(stored: StoredScenario, name: str, user: User | None, version: int) -> StoredScenario:
    """With all that uses it. Raises `InvalidInput`."""
    if name not in stored.scenario.features:
        raise InvalidInput({"features": f"There is no feature named {name!r}."})
    return update_scenario(stored, without_feature(stored.scenario, name), user, version)


def remove_action(stored: StoredScenario, name: str, user: User | None, version: int) -> StoredScenario:
    """With the coefficients on it. Raises `InvalidInput`."""
    if all(action.name != name for action in stored.scenario.actions):
        raise InvalidInput({"actions": f"There is no action named {name!r}."})
    return update_scenario(stored, without_action(stored.scenario, name), user, version)


@transaction.atomic
def delete_scenario(stored: StoredScenario, user: User | None, version: int) -> None:
    """Raises `EditConflict`."""
    audit.record(user, stored, audit.Action.DELETED)
    if (
        version != stored.version
        or not StoredScenario.objects.filter(pk=stored.pk, version=version).delete()[0]
    ):
        raise EditConflict


@contextmanager
def _claiming(name: str) -> Iterator[None]:
    """A transaction that gives a scenario this name."""
    taken = InvalidInput({"name": f"There is already a scenario named '{name}'."})
    if is_reserved(name):
        raise taken
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        if StoredScenario.objects.filter(name=name).exists():
            raise taken from None
        raise


def _columns(scenario: Scenario, user: User | None) -> dict[str, Any]:
    return {
        "definition": scenario.model_dump(mode="json"),
        "name": scenario.name,
        "description": scenario.description,
        "changed_at": timezone.now(),
        "changed_by": user,
    }
