"""Each challenger against the baseline, paired user by user."""

import math

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Difference, Interval, Outcome, PersonaEffect
from simulations.records.totals import Tally
from simulations.stats.estimate import Estimate
from simulations.stats.power import NEGLIGIBLE, POWER, users_to_detect
from simulations.stats.retention import FEW_REMAIN, retention_difference, stay_difference

ALPHA = 0.05
MAX_AFFECTED_SHARE = 0.01


def corrected_level(n_tests: int) -> float:
    """Bonferroni's level, at which all of n intervals hold together 95% of the time or more."""
    return 1 - ALPHA / max(n_tests, 1)


def too_many_affected(complete: int, everyone: int) -> bool:
    return everyone - complete > MAX_AFFECTED_SHARE * everyone


def outcome_of(interval: Interval | None, min_effect: float) -> Outcome:
    if interval is None:
        return Outcome.INCONCLUSIVE
    low, high = interval
    if -min_effect <= low and high <= min_effect:
        return Outcome.EQUIVALENT
    if low > 0:
        return Outcome.BETTER
    return Outcome.WORSE if high < 0 else Outcome.INCONCLUSIVE


def paired_estimate(tally: Tally, policy: int, values: Floats, persona: int | None = None) -> Estimate:
    """The mean of policy minus baseline, where a user's decision in band b counts `values[b]`."""
    group = slice(None) if persona is None else slice(persona, persona + 1)
    return Estimate.from_counts(
        int(tally.paired_users[policy, group].sum()),
        tally.paired_sums[policy, group].sum(axis=0),
        tally.paired_products[policy, group].sum(axis=0),
        values,
    )


def own_estimate(config: RunConfig, tally: Tally, policy: int) -> Estimate:
    """A policy's reward per tip, over its complete users, of whom there must be one."""
    sums = (
        int(tally.own_users[policy].sum()),
        tally.own_sums[policy].sum(axis=0),
        tally.own_products[policy].sum(axis=0),
    )
    values = config.scenario.rewards.values
    return (
        Estimate.per_tip(*sums, values)
        if tally.memory
        else Estimate.from_counts(*sums, values / config.n_rounds)
    )


def compare(config: RunConfig, tally: Tally, policy: int, mix: Floats | None = None) -> Comparison:
    """`mix` gives each persona a known share, in place of the share of the users that it drew."""
    spec = config.policies[policy]
    is_control = spec.name in config.controls
    users, everyone = int(tally.paired_users[policy].sum()), tally.n_reached
    invalid = Comparison(
        challenger=spec.name,
        is_reference=spec.is_reference,
        outcome=Outcome.INVALID,
        users=users,
        affected_users=everyone - users,
        control_against=config.policy_names[config.paired_with[policy]] if is_control else None,
    )
    if too_many_affected(users, everyone):
        return invalid
    if not users:
        return invalid.model_copy(update={"outcome": Outcome.INCONCLUSIVE})

    n_challengers = 1 if is_control else config.n_challengers
    level = corrected_level(n_challengers)
    values = config.scenario.rewards.values / config.n_rounds
    present = np.flatnonzero(tally.paired_users[policy] if mix is None else mix).tolist()
    if mix is None:
        estimate = paired_estimate(tally, policy, values)
    else:
        strata = [(float(mix[each]), paired_estimate(tally, policy, values, each)) for each in present]
        estimate = Estimate.stratified(strata)
    interval = estimate.interval(level)
    outcome = outcome_of(interval, config.min_effect)
    unsettled = outcome is Outcome.INCONCLUSIVE and not is_control
    return invalid.model_copy(
        update={
            "outcome": outcome,
            "difference": estimate.mean,
            "interval": interval,
            "standard_error": estimate.standard_error,
            "p_value": min(1.0, estimate.p_value * n_challengers),
            "users_needed": _users_to_settle(estimate, config.min_effect, level) if unsettled else None,
            "personas": () if is_control else _persona_effects(config, tally, policy, present),
            "retention": _retention(config, tally, policy, level, mix),
        }
    )


def _retention(
    config: RunConfig, tally: Tally, policy: int, level: float, mix: Floats | None
) -> Difference | None:
    if not (tally.memory and config.scenario.users_can_leave):
        return None
    memory, partner = tally.memory, config.paired_with[policy]
    found = retention_difference(memory.paired[policy], memory.kept[policy], memory.lost[policy], level, mix)
    if found is None:
        return None
    weights = memory.counted[partner] if mix is None else mix
    remaining = np.average(memory.stayed[partner] / np.maximum(memory.counted[partner], 1), weights=weights)
    if remaining >= FEW_REMAIN:
        return found
    stay = stay_difference(
        memory.paired[policy], memory.stay_sums[policy], memory.stay_squares[policy], level, mix
    )
    return found.model_copy(update={"stay": stay})


def _users_to_settle(estimate: Estimate, min_effect: float, level: float) -> int | None:
    """If the observed difference is the true one: users to show that it is real, or that it is small."""
    if not estimate.standard_error:
        return None
    deviation = estimate.standard_error * math.sqrt(estimate.n)
    # An interval can miss equivalence at either end, so each end gets half of the risk.
    ways = ((abs(estimate.mean), POWER), (min_effect - abs(estimate.mean), (1 + POWER) / 2))
    needed = [users_to_detect(gap, deviation, level, power) for gap, power in ways if gap >= NEGLIGIBLE]
    return max(min(needed), estimate.n + 1) if needed else None


def _persona_effects(
    config: RunConfig, tally: Tally, policy: int, present: list[int]
) -> tuple[PersonaEffect, ...]:
    level = corrected_level(len(present))
    rewards = config.scenario.rewards.values
    dismissals = np.eye(len(rewards))[Action.DISMISS]

    def difference(persona: int, values: Floats) -> Difference:
        estimate = paired_estimate(tally, policy, values / config.n_rounds, persona)
        return Difference(mean=estimate.mean, interval=estimate.interval(level))

    return tuple(
        PersonaEffect(
            persona=config.persona_names[persona],
            users=int(tally.paired_users[policy, persona]),
            reward=difference(persona, rewards),
            dismiss_rate=difference(persona, dismissals),
            retention=_retention(config, tally, policy, level, np.eye(len(tally.users))[persona]),
        )
        for persona in present
    )
