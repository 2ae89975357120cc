"""The fields of the result file that a config and its result decide. docs/api.md explains each."""

from datetime import UTC, datetime
from typing import Any, TypedDict

from policies.algorithms.arrays import Floats
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Difference, Measured, PersonaEffect, PolicySummary, Result
from simulations.records.totals import Tally

FORMAT = 1


class SummaryDocument(TypedDict):
    total_reward: float
    mean_reward: float | None
    n_pulls: int
    failures: int
    regret: float | None
    gap_closed: float | None
    retention: float | None
    memory: dict[str, float | None] | None
    action_counts: dict[str, int]
    cumulative_rewards: list[float]


class ComparisonDocument(TypedDict):
    outcome: str
    difference: float | None
    interval: list[float] | None
    p_value: float
    users_needed: int | None
    users: int
    affected_users: int
    retention: dict[str, Any]
    recommended: bool
    harmed_personas: list[str]
    personas: dict[str, dict[str, Any]]


class VerdictDocument(TypedDict):
    baseline: str
    sentence: str
    advice: str
    audience: str
    caveats: list[str]
    level: float
    comparisons: dict[str, ComparisonDocument]


def document_of(
    config: RunConfig, result: Result, tally: Tally, started: datetime | None, finished: datetime | None
) -> dict[str, Any]:
    """What only a stored run has is left empty."""
    cumulative_rewards = tally.reward_by_round.cumsum(axis=1)
    breakdown: dict[str, dict[str, Any]] = {}
    for policy in result.policies:
        for total in policy.personas:
            breakdown.setdefault(total.persona, {})[policy.name] = {
                "reward": total.total_reward,
                "n": total.n_pulls,
            }
    return {
        "format": FORMAT,
        "run_id": None,
        "name": "",
        "started_at": _timestamp(started),
        "finished_at": _timestamp(finished),
        "judge_mode": config.judge.mode,
        "judge_model": config.judge.model.label if config.judge.model else None,
        "policies_learned": config.policies_learn,
        "config": config_document(config),
        "summary": {
            policy.name: _summary(policy, cumulative)
            for policy, cumulative in zip(result.policies, cumulative_rewards, strict=True)
        },
        "winner": result.winner,
        "verdict": _verdict(config, result),
        "controls": {
            each.challenger: _control(each) for each in result.verdict.comparisons if each.control_against
        },
        "persona_breakdown": breakdown,
        "services": {},
        "model_usage": None,
    }


def config_document(config: RunConfig) -> dict[str, Any]:
    """It can be posted to the API, and never holds a judge's command or address."""
    return {
        **config.model_dump(exclude={"policies", "scenario", "controls", "judge"}),
        "policies": config.policy_names,
        "scenario": config.scenario.name,
        "use_llm": config.judge.model is not None,
        "judge": config.judge.mode,
        "wave_rounds": config.judge.wave_rounds,
    }


def _verdict(config: RunConfig, result: Result) -> VerdictDocument:
    verdict = result.verdict
    return {
        "baseline": verdict.baseline,
        "sentence": verdict.sentence,
        "advice": verdict.advice,
        "audience": config.audience,
        "caveats": list(verdict.caveats),
        "level": verdict.level,
        "comparisons": {
            each.challenger: _comparison(each) for each in verdict.comparisons if not each.control_against
        },
    }


def _summary(policy: PolicySummary, cumulative_rewards: Floats) -> SummaryDocument:
    actions = dict.fromkeys((action.label for action in reversed(Action)), 0)
    for band, count in enumerate(policy.band_counts):
        actions[Action.of_band(band).label] += count
    return {
        "n_pulls": policy.n_pulls,
        "failures": policy.failures,
        "total_reward": policy.total_reward,
        "mean_reward": policy.mean_reward,
        "regret": policy.regret,
        "gap_closed": policy.gap_closed,
        "retention": policy.retention,
        "memory": policy.memory.model_dump() if policy.memory else None,
        "action_counts": actions,
        "cumulative_rewards": cumulative_rewards.round(9).tolist(),
    }


def _comparison(comparison: Comparison) -> ComparisonDocument:
    return {
        "outcome": comparison.outcome.value,
        "users": comparison.users,
        "affected_users": comparison.affected_users,
        "difference": comparison.difference,
        "interval": list(comparison.interval) if comparison.interval else None,
        "p_value": comparison.p_value,
        "users_needed": comparison.users_needed,
        "retention": _retention(comparison.retention, is_known=comparison.difference is not None),
        "recommended": comparison.recommended,
        "harmed_personas": comparison.harmed_personas,
        "personas": {effect.persona: _persona_effect(effect) for effect in comparison.personas},
    }


def _control(comparison: Comparison) -> dict[str, Any]:
    fields = {"difference", "interval", "p_value", "users"}
    return {"against": comparison.control_against, **comparison.model_dump(mode="json", include=fields)}


def _persona_effect(effect: PersonaEffect) -> dict[str, Any]:
    return {
        "users": effect.users,
        "harmed": effect.harmed,
        "reward": _difference(effect.reward),
        "dismiss_rate": _difference(effect.dismiss_rate),
        "retention": _retention(effect.retention),
    }


def _retention(measured: Difference | None, is_known: bool = True) -> dict[str, Any]:
    """Where nobody can leave, it is known to be zero."""
    if not is_known:
        return {"difference": None, "interval": None}
    stay = {"rounds_stayed": _difference(measured.stay)} if measured and measured.stay else {}
    return _difference(measured or Difference(mean=0, interval=(0, 0))) | stay


def _difference(difference: Measured) -> dict[str, Any]:
    return {"difference": difference.mean, "interval": difference.interval and list(difference.interval)}


def _timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
