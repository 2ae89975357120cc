"""The tables of a run's pages, as rows of unrounded values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from django.http import StreamingHttpResponse

from oo_admin.pages.spreadsheets import csv_response
from simulations.records.event_rows import USER_PREFIX
from simulations.records.result import Interval, MemorySummary
from simulations.runs.explorer.extremes import per_tip
from simulations.runs.explorer.learning import Period, learned_weights, reward_by
from simulations.runs.models import Run
from simulations.runs.selectors import tally_of, user_totals

Rows = Iterator[tuple[Any, ...]]


@dataclass(frozen=True)
class TableFile:
    title: str
    columns: str  # separated by spaces
    rows: Callable[[Run], Rows]


def _ends(interval: Interval | None) -> tuple[float | None, float | None]:
    return interval or (None, None)


def _differences(run: Run) -> Rows:
    result, about = run.stored_result.result, (run.audience, " ".join(run.caveats))
    for policy, versus in zip(result.policies, (None, *result.verdict.comparisons), strict=True):
        means = policy.mean_reward, policy.regret, policy.gap_closed
        own = policy.name, *((None, None, None) if result.is_invalid(policy) else means)
        if versus is None:
            yield *own, "baseline", *[None] * 10
            continue
        outcome = versus.role or versus.standing.value
        level = 0.95 if versus.control_against else result.verdict.level
        test = (level, versus.p_value) if versus.interval else (None, None)
        users = versus.users, versus.affected_users, versus.users_needed
        yield *own, outcome, versus.difference, *_ends(versus.interval), *test, *users, *about


def _memory(run: Run) -> Rows:
    result = run.stored_result.result
    for policy, versus in zip(result.policies, (None, *result.verdict.comparisons), strict=True):
        if policy.memory and not result.is_invalid(policy):
            kept = versus and versus.retention
            difference = (kept.mean, *_ends(kept.interval)) if kept else (None, None, None)
            yield policy.name, policy.retention, *difference, *policy.memory.model_dump().values()


def _actions(run: Run) -> Rows:
    rewards = run.config.scenario.rewards
    for policy in run.stored_result.result.policies:
        for label, reward, count in zip(rewards.labels, rewards.values, policy.band_counts, strict=True):
            yield policy.name, label, reward, count, count / policy.n_pulls if policy.n_pulls else None
        if policy.failures:
            yield policy.name, "failed", None, policy.failures, None


def _personas(run: Run) -> Rows:
    result = run.stored_result.result
    for policy in result.policies:
        for total in policy.personas:
            mean = None if result.is_invalid(policy) else total.mean_reward
            yield policy.name, total.persona, total.users, total.n_pulls, total.total_reward, mean


def _persona_differences(run: Run) -> Rows:
    for comparison in run.stored_result.result.verdict.comparisons:
        for effect in comparison.personas:
            reward = effect.reward.mean, *_ends(effect.reward.interval)
            dismissals = effect.dismiss_rate.mean, *_ends(effect.dismiss_rate.interval)
            yield comparison.challenger, effect.persona, effect.users, *reward, effect.harmed, *dismissals


def _curves(run: Run) -> Rows:
    result = run.stored_result.result
    unknown = [None] * len(result.curve_rounds)
    for policy in result.policies:
        if result.is_invalid(policy):
            continue
        for name, curve in policy.curves.items():
            points = zip(
                result.curve_rounds, curve.mean, curve.low or unknown, curve.high or unknown, strict=True
            )
            yield from ((policy.name, name, *point) for point in points)


def _users(run: Run) -> Rows:
    config = run.config
    personas, policies = config.persona_names, config.policy_names
    for users, totals in user_totals(run):
        rewards, differences, paired = per_tip(config, totals)
        failures = totals.n_failures(config.n_rounds)
        shown = (
            failures,
            np.where(totals.complete(config.n_rounds), rewards, np.nan),
            np.where(paired, differences, np.nan),
        )
        for user, persona, *values in zip(
            users, totals.persona, *(each.T.tolist() for each in shown), strict=True
        ):
            for cells in zip(policies, *values, strict=True):
                yield f"{USER_PREFIX}{user}", personas[persona], *cells


def _weights(run: Run) -> Rows:
    for weights in learned_weights(run.config, tally_of(run)):
        for (feature, persona), mean in np.ndenumerate(weights.means):
            yield weights.policy, weights.personas[persona], weights.features[feature], mean


def _by(period: Period, run: Run) -> Rows:
    tips, means = reward_by(period, run.config, tally_of(run), run.stored_result.result)
    for (policy, time), count in np.ndenumerate(tips):
        yield run.config.policy_names[policy], time, count, means[policy, time]


TABLES = {
    "differences": TableFile(
        "Differences",
        "policy mean_reward regret gap_closed outcome difference low high level p_value "
        "users affected_users users_needed audience caveats",
        _differences,
    ),
    "memory": TableFile(
        "What became of the users",
        f"policy retention difference low high {' '.join(MemorySummary.model_fields)}",
        _memory,
    ),
    "actions": TableFile("Reactions", "policy reaction reward decisions share", _actions),
    "personas": TableFile("Personas", "policy persona users tips total_reward mean_reward", _personas),
    "persona-differences": TableFile(
        "Who is hurt",
        "policy persona users difference low high harmed dismiss_difference dismiss_low dismiss_high",
        _persona_differences,
    ),
    "curves": TableFile("Curves", "policy curve rounds_played mean low high", _curves),
    "users": TableFile("Users", "user_id persona policy failures mean_reward difference", _users),
    "weights": TableFile("Weights", "policy persona feature mean_weight", _weights),
    "hours": TableFile("By hour", "policy hour tips mean_reward", partial(_by, "hour")),
    "weekdays": TableFile("By weekday", "policy day_of_week tips mean_reward", partial(_by, "weekday")),
}


def table_download(run: Run, name: str) -> StreamingHttpResponse:
    table = TABLES[name]
    return csv_response(f"run-{run.pk}-{name}", table.columns.split(), table.rows(run))
