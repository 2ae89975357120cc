"""From a tally to a result."""

from collections.abc import Iterable

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.records.config import RunConfig
from simulations.records.result import GOAL_THRESHOLD, Curve, PersonaTotal, PolicySummary, Result
from simulations.records.totals import CURVES, Tally, UserTotals, curve_rounds
from simulations.stats.comparison import ALPHA, own_estimate
from simulations.stats.estimate import t_quantile
from simulations.stats.memory import memory_curves, memory_summary, share_kept
from simulations.stats.reward_audit import audit_rewards
from simulations.stats.verdict import reach_verdict


def final_result(config: RunConfig, tally: Tally, totals: Iterable[UserTotals]) -> Result:
    """Of a finished run, with the `totals` of each shard."""
    audit = audit_rewards(config, totals, GOAL_THRESHOLD)
    return summarise(config, tally).model_copy(update={"reward_audit": audit})


def summarise(config: RunConfig, tally: Tally) -> Result:
    """The result for the users in `tally`, who may be only the first of the run's."""
    policies = tuple(_policy_summary(config, tally, index) for index in range(len(config.policies)))
    verdict = reach_verdict(config, tally)
    means = {
        policy.name: policy.mean_reward
        for policy in policies
        if not policy.is_reference and policy.name not in config.controls and policy.mean_reward is not None
    }
    if tally.memory:
        # A mean over the tips shown rises when unhappy users leave. The paired differences do not.
        gains = {each.challenger: each.difference for each in verdict.comparisons if not each.loses_users}
        gains[verdict.baseline] = 0.0
        means = {name: gain for name in means if (gain := gains.get(name)) is not None}
    return Result(
        n_users=int(tally.users.sum()),
        curve_rounds=tuple(curve_rounds(config.n_rounds).tolist()),
        policies=policies,
        verdict=verdict,
        winner=None if verdict.invalid else max(means, key=means.__getitem__, default=None),
    )


def _policy_summary(config: RunConfig, tally: Tally, policy: int) -> PolicySummary:
    values = config.scenario.rewards.values
    bands = tally.bands[policy].sum(axis=0)
    n_pulls, total = int(bands.sum()), float(values @ bands)
    complete = int(tally.own_users[policy].sum())

    interval = regret = gap_closed = None
    curves = {}
    if complete:
        interval = own_estimate(config, tally, policy).interval(1 - ALPHA)
    if complete and tally.memory:
        curves = memory_curves(config, tally.memory, policy)
        forgone, tips = tally.memory.regret[policy], tally.own_sums[policy].sum()
    elif complete:
        curves = {
            name: _curve(complete, tally.curve_sums[policy, index], tally.curve_squares[policy, index])
            for index, name in enumerate(CURVES)
            if np.isfinite(tally.curve_sums[policy, index]).all()
        }
        forgone = tally.curve_sums[policy, CURVES.index("cumulative_regret"), -1]
        tips = complete * config.n_rounds
    if complete and np.isfinite(forgone):
        regret = forgone / tips
        gap_closed = 1 - forgone / tally.random_regret[policy] if tally.random_regret[policy] else None

    return PolicySummary(
        name=config.policies[policy].name,
        is_reference=config.policies[policy].is_reference,
        n_pulls=n_pulls,
        failures=int(tally.failures(config.n_rounds)[policy].sum()),
        total_reward=total,
        mean_reward=total / n_pulls if n_pulls else None,
        interval=interval,
        band_counts=tuple(bands.tolist()),
        regret=regret,
        gap_closed=gap_closed,
        personas=tuple(
            PersonaTotal(
                persona=name,
                users=int(users),
                n_pulls=int(counts.sum()),
                total_reward=values @ counts,
                retention=share_kept(tally, policy, persona),
            )
            for persona, (name, users, counts) in enumerate(
                zip(config.persona_names, tally.users, tally.bands[policy], strict=True)
            )
            if users
        ),
        curves=curves,
        retention=share_kept(tally, policy),
        memory=memory_summary(config, tally, policy, curves) if curves else None,
    )


def _curve(n: int, sums: Floats, squares: Floats) -> Curve:
    mean = sums / n
    if n < 2:
        return Curve(mean=_rounded(mean), low=None, high=None)
    variance = np.maximum(squares - sums * mean, 0) / (n - 1)
    margin = t_quantile(1 - ALPHA, n - 1) * np.sqrt(variance / n)
    return Curve(mean=_rounded(mean), low=_rounded(mean - margin), high=_rounded(mean + margin))


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(5).tolist())
