"""What a night runs."""

import hashlib
from datetime import UTC, datetime

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import LATER_BUILT_IN
from simulations.nightly.models import Night, Schedule
from simulations.records.config import RunConfig
from simulations.runs.choices import available_policies, default_baseline, scenario_named
from simulations.runs.freezing import why_unfit
from simulations.runs.requests import MAX_POLICIES, MAX_SEED, freeze

CONTROL = "egreedy-v1"
CONTROL_COPY = f"{CONTROL}@control"
CANARY_SEED = 0
CANARY_USERS = 200
_SHARED = ("scenario", "n_rounds", "history_rounds", "tasks_per_round", "min_effect")


def plan_night(schedule: Schedule, slot: datetime) -> tuple[RunConfig, RunConfig]:
    """The night's run and its canary. Raises `InvalidInput`."""
    baseline = default_baseline()
    names = [baseline, *_wanted(schedule, baseline)]
    if schedule.challengers and len(names) == 1 and baseline not in schedule.challengers:
        raise InvalidInput({"challengers": "All of this schedule’s challengers are archived."})
    others = [name for name in names if name != CONTROL][: MAX_POLICIES - 2]
    compared = [name for name in names if name in (CONTROL, *others)]
    controls = (CONTROL_COPY,) if CONTROL in compared else (CONTROL, CONTROL_COPY)
    shared = {field: getattr(schedule, field) for field in _SHARED}
    run = freeze(
        {
            **shared,
            "policies": (*compared, *controls),
            "n_users": schedule.n_users,
            "seed": _seed(schedule, slot),
        }
    )
    canary = {
        "policies": run.policies[: len(compared)],
        "n_users": min(schedule.n_users, CANARY_USERS),
        "seed": CANARY_SEED,
    }
    return run.model_copy(update={"controls": controls}), run.model_copy(update=canary)


def is_outdated(night: Night) -> bool:
    """Whether it has a run, and would be given another if it started now."""
    if night.run is None:
        return False
    try:
        config, _ = plan_night(night.schedule, night.slot)
    except InvalidInput:
        return True
    return config.model_dump(mode="json") != night.run.config.model_dump(mode="json")


def challengers_of(schedule: Schedule) -> list[str]:
    """Those that a night would compare with the active policy now."""
    return _wanted(schedule, default_baseline())


def dependent_on(policy: str) -> list[Schedule]:
    """The schedules that name this policy, and have nothing to compare without it."""
    named = (each for each in Schedule.objects.order_by("name") if policy in each.challengers)
    return [each for each in named if set(challengers_of(each)) <= {policy}]


def left_out(schedule: Schedule, config: RunConfig) -> list[str]:
    """A sentence for each reason why challengers that the schedule asks for are not in the run."""
    available = available_policies()
    absent = [
        name for name in schedule.challengers or _wanted(schedule, "") if name not in config.policy_names
    ]
    full = len(config.policies) == MAX_POLICIES
    reasons = {
        f"since a run takes {MAX_POLICIES} policies": [name for name in absent if full and name in available],
        "as archived": [name for name in absent if name not in available],
    }
    return [f"Left out, {reason}: {', '.join(names)}." for reason, names in reasons.items() if names]


def _wanted(schedule: Schedule, baseline: str) -> list[str]:
    available = available_policies()
    scenario = scenario_named(schedule.scenario)

    def is_later(name: str) -> bool:
        return LATER_BUILT_IN.get(name) == available[name]

    local = [
        name
        for name, spec in available.items()
        if spec.is_local and not spec.is_reference and not (scenario and why_unfit(spec, scenario))
    ]
    if scenario and not scenario.remembers:
        # No task comes back here, so a built-in policy that avoids repeats would only copy another.
        local = [name for name in local if not (is_later(name) and available[name].remembered)]
    # Where not all fit into a run, the team's own policies keep their places.
    local.sort(key=is_later)
    return [name for name in schedule.challengers or local if name in available and name != baseline]


def _seed(schedule: Schedule, slot: datetime) -> int:
    digest = hashlib.sha256(f"{schedule.pk} {slot.astimezone(UTC).isoformat()}".encode()).digest()
    return 1 + int.from_bytes(digest) % MAX_SEED
