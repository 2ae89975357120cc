"""What a judge outside the engine is shown: the picks of one round, blind and each once."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from policies.algorithms.arrays import Bools, Ints
from policies.algorithms.feature_list import BIAS, Value
from policies.algorithms.request_values import declared_context, declared_of_tasks
from simulations.engine.judge import Reactions
from simulations.engine.world import Scene, World
from simulations.records.scenario import LATER_MARK, Persona
from simulations.records.tasks import Tasks, title_table

_TERM_WORDS = {
    "priority": "urgent tasks",
    "overdue": "overdue tasks",
    "age": "old tasks",
    "fresh": "new tasks",
    "morning": "in the morning",
    "evening": "in the evening",
    "weekend": "at weekends",
}


@dataclass(frozen=True)
class Case:
    """One tip before one user. With an id, these are the fields of a request in a request file."""

    round: int
    hour: int
    day_of_week: int
    persona_name: str
    persona_description: str
    tip_content: str
    # None for an action of a catalogue.
    priority: int | None
    is_overdue: bool | None
    age_days: float | None
    features: tuple[tuple[str, Value], ...] = ()  # the declared ones, by name

    def as_request(self) -> dict[str, Any]:
        fields = asdict(self) | {"features": dict(self.features) or None}
        return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True)
class CaseBatch:
    """By user, then by the candidate's position, so that not even the order tells who picked what."""

    cases: list[Case]
    users: list[int]  # [case]: indexes in the run
    positions: list[int]  # [case]
    case_of: Ints  # [policy, user]; -1 where no judgment is wanted

    def reactions(self, judgments: list[tuple[int, int] | None]) -> Reactions:
        """From each case's action and dwell in milliseconds, or None where it has no judgment."""
        # The last row is the one that -1 finds.
        rows = np.array([(*each, True) if each else (0, 0, False) for each in (*judgments, None)], np.int32)
        action, dwell_ms, ok = np.moveaxis(rows[self.case_of], -1, 0)
        return Reactions(action.astype(np.uint8), dwell_ms, ok.astype(bool))


def case_batch(world: World, scene: Scene, position: Ints, wanted: Bools) -> CaseBatch:
    """`position` and `wanted` are [policy, user], as a judge gets them."""
    scenario = world.scenario
    titles = title_table(scenario.titles)
    descriptions = [describe(persona, world.has_changed(scene.round)) for persona in scenario.personas]

    def case_at(view: Scene, column: int, pick: int) -> Case:
        situation, tasks, persona = view.situation, Tasks(view.tasks.codes[:, column]), world.personas[column]
        features = declared_context(situation, column) | declared_of_tasks(situation, column)[pick]
        return Case(
            round=world.rounds_before(scene.round),
            hour=int(situation.hour[column]),
            day_of_week=int(situation.weekday[column]),
            persona_name=scenario.personas[persona].name,
            persona_description=descriptions[persona],
            tip_content=titles[tasks.title_index[pick]],
            priority=None if scenario.actions else int(tasks.priority[pick]),
            is_overdue=None if scenario.actions else bool(tasks.overdue[pick]),
            age_days=None if scenario.actions else float(tasks.age_days[pick]),
            features=tuple(sorted(features.items())),
        )

    batch = CaseBatch([], [], [], np.full(position.shape, -1))
    for column, user in enumerate(world.users.tolist()):
        picks = {
            policy: int(position[policy, column]) for policy in np.flatnonzero(wanted[:, column]).tolist()
        }
        cases = {policy: case_at(scene.of(policy), column, pick) for policy, pick in picks.items()}
        seen: dict[Case, int] = {}  # two candidates can be alike in all that a judge sees
        for policy in sorted(picks, key=lambda each: (picks[each], repr(cases[each]) if scene.views else "")):
            if (case := cases[policy]) not in seen:
                # Where policies meet different candidates, a position does not tell cases apart.
                batch.positions.append(len(seen) if scene.views else picks[policy])
                seen[case] = len(batch.cases)
                batch.cases.append(case)
                batch.users.append(user)
            batch.case_of[policy, column] = seen[case]
    return batch


def describe(persona: Persona, changed: bool) -> str:
    """The persona as it is before, or after, the scenario's `change_at`."""
    if persona.later is None:
        return persona.description
    before, mark, after = persona.description.partition(LATER_MARK)
    if not changed:
        return before.strip()
    if mark:
        return after.strip()
    terms = {term: value for term, value in persona.later.done.items() if term != BIAS}
    more = ", ".join(_in_words(term) for term in sorted(terms) if terms[term] > 0)
    less = ", ".join(_in_words(term) for term in sorted(terms) if terms[term] < 0)
    return (
        f"{before} That has since changed. Now more likely to act: {more or 'on nothing in particular'}. "
        f"Less likely: {less or 'on nothing in particular'}."
    ).strip()


def _in_words(term: str) -> str:
    return " ".join(_TERM_WORDS.get(part, f"with {part}") for part in reversed(term.split("*")))
