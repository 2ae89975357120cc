"""The scenarios that ship. `drift`, `indifferent` and `backlog` are `default` with one thing changed."""

import tomllib
from functools import cache
from pathlib import Path

from policies.algorithms.feature_list import BIAS
from policies.algorithms.memory import FATIGUE, TIMES_SHOWN
from simulations.records.backlog import Backlog
from simulations.records.scenario import LATER_MARK, TIME_TERMS, Persona, Preferences, Scenario

# A team may have a scenario of its own under one of these names, which then takes the example's place.
EXAMPLES = ("commute", "notifications", "backlog")

# In the order of the default personas: how seeing a task again moves the log-odds of doing it and of leaving.
_REPEATS = (
    (1.5, 1.0, "A second reminder usually works."),
    (1.0, 1.5, "Does not mind being reminded."),
    (-1.0, 3.0, "Tires of seeing the same task."),
    (-0.5, 4.0, "Leaves when nagged."),
    (0.5, 2.5, "Gives in to reminders, and resents them."),
)


@cache
def shipped_scenarios() -> dict[str, Scenario]:
    """With the examples, whether or not they have given way."""
    default = _read("default")
    scenarios = (
        default,
        _drift(default),
        _indifferent(default),
        _read("commute"),
        _read("notifications"),
        _backlog(default),
    )
    return {scenario.name: scenario for scenario in scenarios}


def is_reserved(name: str) -> bool:
    """Whether it always means a shipped scenario."""
    return name in shipped_scenarios() and name not in EXAMPLES


def _read(name: str) -> Scenario:
    fields = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
    if "tasks" not in fields and "actions" not in fields:
        fields["tasks"] = _read("default").tasks
    return Scenario.model_validate(fields)


def _drift(default: Scenario) -> Scenario:
    personas = default.personas
    changed = tuple(
        persona.model_copy(
            update={
                "later": successor.preferences,
                "description": f"{persona.description} {LATER_MARK} {successor.description}",
            }
        )
        for persona, successor in zip(personas, (*personas[1:], personas[0]), strict=True)
    )
    description = "Halfway through the run, each persona takes on the preferences of the next one."
    return default.model_copy(update={"name": "drift", "description": description, "personas": changed})


def _backlog(default: Scenario) -> Scenario:
    personas = []
    for persona, (nudge, annoyance, words) in zip(default.personas, _REPEATS, strict=True):
        remembering = {
            "done": persona.preferences.done | {TIMES_SHOWN: nudge, FATIGUE: -0.5},
            "quit": {BIAS: -6.5, FATIGUE: 3.0, TIMES_SHOWN: annoyance},
        }
        changes = {
            "preferences": persona.preferences.model_copy(update=remembering),
            "description": f"{persona.description} {words}",
        }
        personas.append(persona.model_copy(update=changes))
    description = (
        "The default people, with memory: tasks stay until done, and those who are nagged may leave."
    )
    changed = {
        "name": "backlog",
        "description": description,
        "backlog": Backlog(),
        "personas": tuple(personas),
    }
    return default.model_copy(update=changed)


def _indifferent(default: Scenario) -> Scenario:
    personas = tuple(_without_taste(persona) for persona in default.personas)
    description = (
        "The choice of tip changes nothing, so every policy must tie. A check on the console itself."
    )
    return default.model_copy(
        update={"name": "indifferent", "description": description, "personas": personas}
    )


def _without_taste(persona: Persona) -> Persona:
    preferences = {
        predictor: {term: value for term, value in terms.items() if term in (BIAS, *TIME_TERMS)}
        for predictor, terms in persona.preferences.model_dump().items()
    }
    description = "Is more willing at some times than at others, and reacts the same to any task."
    return persona.model_copy(update={"preferences": Preferences(**preferences), "description": description})
