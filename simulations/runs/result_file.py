"""The result file, as `simulate`, `result` and downloads give it. docs/api.md lists its fields."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from oo_admin.llm.usage import usage_of
from policies.algorithms.arrays import Floats
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.event_rows import all_event_rows
from simulations.records.result import Comparison, PersonaEffect, PolicySummary, Result
from simulations.runs.models import Run
from simulations.runs.selectors import event_batches, tally_of
from simulations.runs.service_calls import calls_document

FORMAT = 1


def result_json(
    run: Run, result: Result, with_events: bool, more: dict[str, Any] | None = None
) -> Iterator[str]:
    """The file in pieces, so that its size does not bear on memory. `more` has further fields."""
    head = json.dumps(result_document(run, result) | (more or {}), indent=2, allow_nan=False)
    if not with_events:
        yield head + "\n"
        return
    yield head.removesuffix("\n}") + ',\n  "events": [\n'
    separator = ""
    for users, events in event_batches(run):
        for table in all_event_rows(run.config, users, events):
            yield separator + ",\n".join(f"    {json.dumps(row)}" for row in table.to_pylist())
            separator = ",\n"
    yield "\n  ]\n}\n"


def result_document(run: Run, result: Result) -> dict[str, Any]:
    """All but the events."""
    config, verdict = run.config, result.verdict
    cumulative_rewards = tally_of(run).reward_by_round.cumsum(axis=1)
    breakdown: dict[str, dict[str, Any]] = {}
    for policy in result.policies:
        for total in policy.personas:
            breakdown.setdefault(total.persona, {})[policy.name] = {
                "reward": total.total_reward,
                "n": total.n_pulls,
            }
    return {
        "format": FORMAT,
        "run_id": str(run.pk),
        "name": run.name,
        "started_at": _timestamp(run.job.started_at),
        "finished_at": _timestamp(run.job.finished_at),
        "judge_mode": config.judge.mode,
        "judge_model": config.judge.model.label if config.judge.model else None,
        "policies_learned": config.policies_learn,
        "config": config_document(config),
        "summary": {
            policy.name: _summary(policy, cumulative)
            for policy, cumulative in zip(result.policies, cumulative_rewards, strict=True)
        },
        "winner": result.winner,
        "verdict": {
            "baseline": verdict.baseline,
            "sentence": verdict.sentence,
            "advice": verdict.advice,
            "audience": config.audience,
            "caveats": list(verdict.caveats),
            "level": verdict.level,
            "comparisons": {
                each.challenger: _comparison(each) for each in verdict.comparisons if not each.control_against
            },
        },
        "controls": {each.challenger: _control(each) for each in verdict.comparisons if each.control_against},
        "persona_breakdown": breakdown,
        "services": calls_document(run),
        "model_usage": _model_usage(run) if config.judge.model else None,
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


def _model_usage(run: Run) -> dict[str, Any]:
    usage = usage_of(run.pk)
    counts = ("calls", "retries", "cache_hits", "input_tokens", "output_tokens")
    return {
        **{name: getattr(usage, name) for name in counts},
        "failures": {each.kind.value: each.count for each in usage.failures},
    }


def _summary(policy: PolicySummary, cumulative_rewards: Floats) -> dict[str, Any]:
    actions = dict.fromkeys((action.label for action in reversed(Action)), 0)
    for band, count in enumerate(policy.band_counts):
        actions[Action.of_band(band).label] += count
    fields = {"total_reward", "mean_reward", "n_pulls", "failures", "regret", "gap_closed"}
    return {
        **policy.model_dump(include=fields),
        "action_counts": actions,
        "cumulative_rewards": cumulative_rewards.round(9).tolist(),
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    fields = {"outcome", "difference", "interval", "p_value", "users_needed", "users", "affected_users"}
    return {
        **comparison.model_dump(mode="json", include=fields),
        "harmed_personas": comparison.harmed_personas,
        "personas": {effect.persona: _persona_effect(effect) for effect in comparison.personas},
    }


def _control(comparison: Comparison) -> dict[str, Any]:
    fields = {"difference", "interval", "p_value", "users"}
    return {"against": comparison.control_against, **comparison.model_dump(mode="json", include=fields)}


def _persona_effect(effect: PersonaEffect) -> dict[str, Any]:
    differences = {"reward": effect.reward, "dismiss_rate": effect.dismiss_rate}
    return {
        "users": effect.users,
        "harmed": effect.harmed,
        **{
            name: {"difference": each.mean, "interval": each.interval and list(each.interval)}
            for name, each in differences.items()
        },
    }


def _timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
