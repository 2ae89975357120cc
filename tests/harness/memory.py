"""Small worlds whose users remember."""

from simulations.records.scenario import Scenario
from simulations.scenarios.shipped import shipped_scenarios

ALWAYS, NEVER = {"bias": 20}, {"bias": -20}
# It keeps showing the task that it has shown most.
NAGGER = {
    "name": "nagger",
    "algorithm": "random",
    "playbook": [f"prefer tasks where times_shown is at least {n}" for n in (1, 2, 3, 4)],
}
TACTFUL = {
    "name": "tactful",
    "algorithm": "random",
    "playbook": ["prefer tasks where times_shown is under 1"],
}


def world_of(*personas, **fields):
    """Each persona is its preferences. They are named P0, P1 and so on, and their users do not vary."""
    people = [{"name": f"P{n}", "variation": 0, "preferences": each} for n, each in enumerate(personas)]
    tasks = shipped_scenarios()["default"].tasks
    return Scenario.model_validate(
        {"name": "remembering", "personas": people, "tasks": tasks, "backlog": True} | fields
    )


def nagging_world():
    """Reminders work, and drive people away."""
    preferences = {
        "done": {"bias": -1.5, "times_shown": 6},
        "snooze": NEVER,
        "quit": {"bias": -6, "times_shown": 5},
    }
    return world_of(preferences, backlog={"arrivals_per_day": 3})
