"""What differs between runs' configs, down to the field and in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from oo_admin.figures import MINUS
from policies.algorithms.catalog import ALGORITHMS, PolicySpec
from policies.algorithms.feature_list import Distribution
from policies.algorithms.rewards import RewardTable
from policies.descriptions import quoted
from simulations.records.config import RunConfig
from simulations.records.scenario import Persona, Preferences

# Fields whose names do not read as words.
_LABELS = {
    "n_users": "Users",
    "n_rounds": "Rounds",
    "url": "URL",
    "concurrency": "Calls at once",
    "timeout_seconds": "Timeout, in seconds",
    "min_effect": "Smallest effect worth having",
    "change_at": "Share of the rounds before preferences change",
    "weight": "Weight in the mix",
    "variation": "Variation between users",
    "dwell_median_seconds": "Median dwell, in seconds",
    "mean_age_days": "Mean age, in days",
    "due_after_days": "Days until half are overdue",
    "share_with_due_date": "Share with a due date",
    "arrivals_per_day": "Arrivals a day",
    "round_hours": "Hours in a round",
    "rest_hours": "Hours that a snoozed task rests",
    "cap": "Most tasks waiting",
}
_PREDICTORS = {"done": "Doing a tip", "snooze": "Snoozing a tip", "dwell": "Dwell", "quit": "Leaving"}

# Values by label.
_Facts = dict[str, Any]


@dataclass(frozen=True)
class DifferenceRow:
    label: str
    values: list[str | None]  # [run]; None where the run has no such thing


@dataclass(frozen=True)
class DifferenceGroup:
    title: str
    rows: list[DifferenceRow]


def differences(configs: Sequence[RunConfig]) -> list[DifferenceGroup]:
    """A policy or a persona is compared among the runs that have it; the lists of names say which do."""
    terms = list(dict.fromkeys(term for config in configs for term in config.scenario.terms))
    described = [dict(_groups(config, terms)) for config in configs]
    groups = []
    for title in dict.fromkeys(title for each in described for title in each):
        parts = [each.get(title) for each in described]
        present = [facts for facts in parts if facts is not None]
        rows = [
            DifferenceRow(
                label, [_in_words(facts[label]) if facts and label in facts else None for facts in parts]
            )
            for label in dict.fromkeys(label for facts in present for label in facts)
            if any(facts.get(label) != present[0].get(label) for facts in present)
        ]
        if rows:
            groups.append(DifferenceGroup(title, rows))
    return groups


def cautions(configs: Sequence[RunConfig]) -> list[str]:
    """Why these runs' figures should not be read against each other at face value."""
    reasons: dict[str, list[Any]] = {
        "Rewards are not comparable: the reward tables differ, so the same reaction earns a different "
        "amount in each run.": [config.scenario.rewards for config in configs],
        "The judges differ, so the same tip may get another reaction in each run.": [
            (config.judge.mode, config.judge.model) for config in configs
        ],
        "The baselines differ, so each run’s differences are measured from its own.": [
            (_policy(config.policies[0]), config.policies[0].playbook) for config in configs
        ],
        "The numbers of rounds differ. A policy that learns earns more per tip in a longer run, so compare "
        "the curves at the same round.": [config.n_rounds for config in configs],
        "The histories differ, so these runs are about users whom the policies know more or less well. "
        "Each answers its own question.": [config.history_rounds for config in configs],
        "Users can leave in only some of these runs. There, reward per round is among those who stayed, and "
        "so climbs when unhappy users leave.": [config.scenario.users_can_leave for config in configs],
        "The engine’s versions differ, so the same config may not give the same events.": [
            config.engine_version for config in configs
        ],
    }
    return [reason for reason, values in reasons.items() if any(value != values[0] for value in values)]


def _groups(config: RunConfig, terms: Sequence[str]) -> Iterator[tuple[str, _Facts]]:
    scenario = config.scenario
    baseline, *challengers = config.policy_names
    names = {"Seed": str(config.seed), "Baseline": baseline, "Challengers": challengers}
    judge = {"Judge": config.judge.description, "Rounds per wave": config.judge.wave_rounds}
    yield "Run", _fields(config, "policies", "scenario", "judge") | names | judge
    # Other rules come under another name, so they show even where only one run has the policy.
    yield "Playbooks", {policy.name: quoted(policy.playbook) for policy in config.policies if policy.playbook}
    for policy in config.policies:
        yield f"Policy {policy.name}", _policy(policy)
    parts = {"Personas": config.persona_names, "Features": [*scenario.features]}
    parts["Actions"] = [action.name for action in scenario.actions]
    own = _fields(scenario, "personas", "tasks", "rewards", "features", "actions", "backlog")
    yield "Scenario", own | parts | {"Tasks stay until done": scenario.backlog is not None}
    if scenario.backlog:
        yield "Backlog", _fields(scenario.backlog)
    for name, feature in scenario.features.items():
        yield f"Feature “{name}”", {"Kind": feature.in_words, "Values": _distribution(feature)}
    for action in scenario.actions:
        yield f"Action “{action.name}”", action.features
    yield "Reward table", _rewards(scenario.rewards)
    for persona in scenario.personas:
        yield f"Persona “{persona.name}”", _persona(persona, terms)
    for priority, kind in enumerate(scenario.tasks, start=1):
        yield f"Tasks of priority {priority}", _fields(kind)


def _fields(model: BaseModel, *without: str) -> _Facts:
    fields = model.model_dump(exclude=set(without))
    return {_LABELS.get(name, name.replace("_", " ").capitalize()): value for name, value in fields.items()}


def _policy(policy: PolicySpec) -> _Facts:
    known = ALGORITHMS[policy.algorithm].model_fields if policy.algorithm in ALGORITHMS else {}
    service = _fields(policy.remote, "credential_id") if policy.remote else {}
    return (
        service
        | _fields(policy, "name", "description", "parameters", "remote", "playbook", "features")
        | {f"Feature “{name}”": _distribution(feature) for name, feature in policy.features.items()}
        | {
            f"{known[name].title} ({name})" if name in known else name: value
            for name, value in policy.parameters.items()
        }
    )


def _rewards(table: RewardTable) -> _Facts:
    facts = _fields(table, "done")
    for index, band in enumerate(table.done, start=1):
        facts[f"Done, dwell band {index}: reward"] = band.reward
        facts[f"Done, dwell band {index}: up to, in seconds"] = (
            "no limit" if band.up_to_ms is None else band.up_to_ms / 1000
        )
    return facts


def _distribution(feature: Distribution) -> str:
    if feature.levels:
        return ", ".join(f"{level} (weight {_in_words(weight)})" for level, weight in feature.levels.items())
    if feature.kind == "flag":
        return f"yes with a chance of {_in_words(feature.share)}"
    return f"from {_in_words(feature.low)} to {_in_words(feature.high)}"


def _persona(persona: Persona, terms: Sequence[str]) -> _Facts:
    facts = _fields(persona, "name", "preferences", "later", "features")
    facts |= {f"Its own “{name}”": _distribution(own) for name, own in persona.features.items()}
    facts |= _coefficients(persona.preferences, terms)
    facts["Preferences change during the run"] = "yes" if persona.later else "no"
    # Only what the change changes: the rest would repeat the rows above.
    for label, value in _coefficients(persona.later or persona.preferences, terms).items():
        if value != facts.get(label):
            facts[f"{label}, after the change"] = value
    return facts


def _coefficients(preferences: Preferences, terms: Sequence[str]) -> _Facts:
    """A term that is left out counts as zero."""
    stated: Mapping[str, Mapping[str, float]] = preferences.model_dump()
    return {"Can leave": bool(preferences.quit)} | {
        f"{_PREDICTORS[predictor]}: {term.replace('*', ' × ')}": given.get(term, 0.0)
        for predictor, given in stated.items()
        for term in terms
    }


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}".removesuffix(".0").replace("-", MINUS)
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return str(value or "none")
