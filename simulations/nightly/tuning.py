"""The policies that a night tunes. Its cycles are jobs of their own, and the night does not wait for them."""

from contextlib import suppress

from django.contrib.auth.models import User

from oo_admin.errors import InvalidInput
from policies.models import PolicyVersion
from simulations.nightly.models import Night, Schedule
from simulations.rollouts.records import MAX_ROUNDS
from simulations.tuning.requests import Order, freeze
from simulations.tuning.selectors import why_not_tunable
from simulations.tuning.services import start_tuning


def tunable_families() -> dict[str, str]:
    """The name of each family's newest version that is not archived, where the search can tune it."""
    newest = {each.family: each for each in PolicyVersion.objects.filter(archived=False).order_by("pk")}
    return {
        family: version.name
        for family, version in newest.items()
        if not version.spec.is_model and not why_not_tunable(version.spec)
    }


def plan_tuning(schedule: Schedule, family: str, seed: int = 0, block: int = 0) -> Order:
    """Raises `InvalidInput`."""
    name = tunable_families().get(family)
    if name is None:
        raise InvalidInput({"policy": "It is archived, or cannot run."})
    world = {
        "scenario": schedule.scenario,
        "n_rounds": min(schedule.n_rounds, MAX_ROUNDS),
        "tasks_per_round": schedule.tasks_per_round,
    }
    return freeze(name, {**world, "seed": seed, "block": block})


def start_tunings(night: Night, seed: int, user: User | None, here: bool) -> None:
    """Those that the night does not have yet. `not_tuned` tells of any that cannot start."""
    for family in _missing(night):
        with suppress(InvalidInput):
            # No other night has this block of users, whatever its seed.
            order = plan_tuning(night.schedule, family, seed, block=night.pk)
            night.tunings.add(start_tuning(order, user, here=here))


def not_tuned(night: Night) -> list[str]:
    return refusals(night.schedule, _missing(night))


def refusals(schedule: Schedule, families: list[str]) -> list[str]:
    """A sentence for each of these that the schedule cannot tune."""
    sentences = []
    for family in families:
        try:
            plan_tuning(schedule, family)
        except InvalidInput as refusal:
            sentences.append(f"{family} cannot be tuned. {refusal.reasons}")
    return sentences


def _missing(night: Night) -> list[str]:
    started = set(night.tunings.values_list("version__family", flat=True))
    return [family for family in night.schedule.tuned if family not in started]
