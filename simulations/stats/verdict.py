"""The comparison that matters most in one plain sentence, the others in brief, and what to do next."""

from collections.abc import Sequence

from oo_admin.figures import number, signed
from policies.algorithms.arrays import Floats
from policies.algorithms.catalog import PolicySpec
from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Outcome, Verdict
from simulations.records.totals import Tally
from simulations.stats.comparison import compare, corrected_level, too_many_affected

# The sentence leads with the outcome that most needs acting on.
_PRECEDENCE = (
    Outcome.INVALID,
    Outcome.BETTER,
    Outcome.LOSES_USERS,
    Outcome.INCONCLUSIVE,
    Outcome.EQUIVALENT,
    Outcome.WORSE,
)
_IN_BRIEF = {
    Outcome.INVALID: "invalid",
    Outcome.BETTER: "better",
    Outcome.LOSES_USERS: "not recommended",
    Outcome.INCONCLUSIVE: "still undecided",
    Outcome.EQUIVALENT: "equivalent",
    Outcome.WORSE: "worse",
}
_FIX_FAILURES = "Fix the failures, then run again."
_NOBODY_LEARNED = (
    "No policy learned: every tip was picked before any reward came back, so this compares them untrained. "
    "To let them learn, judge in waves of fewer rounds."
)
# Below this, users can all agree by luck.
_FEW_USERS = 30


def reach_verdict(config: RunConfig, tally: Tally, mix: Floats | None = None) -> Verdict:
    baseline = config.policies[0].name
    comparisons = tuple(compare(config, tally, policy, mix) for policy in range(1, len(config.policies)))
    everyone, complete = tally.n_reached, int(tally.own_users[0].sum())
    baseline_failed = too_many_affected(complete, everyone)
    challengers = [each for each in comparisons if not each.control_against]
    contenders = ranked(comparisons)

    lead = contenders[0] if contenders else None
    outcome = lead.standing if lead else None
    if baseline_failed:
        lead, outcome = None, Outcome.INVALID
        sentence = (
            f"This run is invalid: decisions of the baseline, {baseline}, failed for "
            f"{everyone - complete:,} of {everyone:,} users."
        )
        advice = _FIX_FAILURES
    elif not everyone:
        sentence = "No user got a tip: they had all left, or had no task, by the end of the history."
        advice = "Use a shorter history, or more users."
    elif lead is None:
        sentence = f"{baseline} had no challenger that could be shipped, so there is nothing to decide."
        advice = "Run it beside another policy to get a verdict."
    else:
        others = contenders[1:]
        sentence = _lead_clause(lead, baseline, config.min_effect) + _also_lost(lead) + _ending(others)
        advice = _advice(lead, others, config.policies[0])
    if not config.policies_learn:
        advice = f"{advice} {_NOBODY_LEARNED}" if outcome is Outcome.INVALID else _NOBODY_LEARNED
    return Verdict(
        baseline=baseline,
        level=corrected_level(config.n_challengers),
        invalid=baseline_failed or any(comparison.outcome is Outcome.INVALID for comparison in challengers),
        comparisons=comparisons,
        sentence=sentence,
        advice=advice,
        outcome=outcome,
        subject=lead.challenger if lead else None,
    )


def ranked(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """What a verdict is about, its subject first. A reference counts only if it makes the run invalid."""
    challengers = (each for each in comparisons if not each.control_against)
    return sorted(
        (each for each in challengers if not each.is_reference or each.outcome is Outcome.INVALID),
        key=lambda each: (_PRECEDENCE.index(each.standing), -(each.difference or 0)),
    )


def only_counted(verdict: Verdict) -> list[Comparison]:
    """The challengers that are too many for the sentence. Whatever has room for a table lists them."""
    others = ranked(verdict.comparisons)[1:]
    return others if verdict.subject and len(others) > 1 else []


def without_counts(verdict: Verdict) -> str:
    """The sentence, for where a table of `only_counted` follows it."""
    others = only_counted(verdict)
    return verdict.sentence.replace(_ending(others), ".") if others else verdict.sentence


def drawbacks(comparison: Comparison) -> str:
    """What speaks against a challenger, whatever it earns, as words that follow its name. Often nothing."""
    found = [users_lost(comparison)] if comparison.loses_users else []
    return ", and ".join(found + ([_harms(comparison)] if comparison.harmed_personas else []))


def may_agree_by_luck(comparison: Comparison) -> bool:
    """Its interval has no width, and rests on a handful of users."""
    return comparison.standard_error == 0 and comparison.users < _FEW_USERS


def _lead_clause(lead: Comparison, baseline: str, min_effect: float) -> str:
    name = lead.challenger
    if lead.difference is None:
        return (
            f"The comparison of {name} with {baseline} is invalid: decisions failed for "
            f"{lead.affected_users:,} of {lead.users + lead.affected_users:,} users"
        )
    if lead.interval is None:
        return f"One user cannot show whether {name} is better than {baseline}"
    low, high = lead.interval
    if lead.outcome is Outcome.INCONCLUSIVE:
        return (
            f"This run cannot tell whether {name} is better than {baseline}: the difference could be "
            f"anywhere from {signed(low)} to {signed(high)} reward per tip"
        )
    if lead.outcome is Outcome.EQUIVALENT:
        if low == high == 0:
            return f"{name} and {baseline} earned exactly the same for every user"
        same = f"{name} is equivalent to {baseline}: they differ by at most {min_effect:g} reward per tip"
        return same + _harm(lead)
    nearest, farthest = sorted(map(abs, lead.interval))
    if lead.outcome is Outcome.BETTER and lead.loses_users:
        return (
            f"{name} is not recommended: it earns {number(lead.difference)} more reward per tip than "
            f"{baseline} (between {number(nearest)} and {number(farthest)}), but {users_lost(lead)}"
        )
    clause = (
        f"{name} is {lead.outcome} than {baseline} by {number(abs(lead.difference))} reward per tip "
        f"(between {number(nearest)} and {number(farthest)})"
    )
    return clause + (_harm(lead) if lead.outcome is Outcome.BETTER else "")


def users_lost(comparison: Comparison) -> str:
    """As words that follow the name of a challenger that `loses_users`."""
    retention = comparison.retention
    assert retention
    lost = retention if retention.is_below_zero else retention.stay
    assert lost
    assert lost.interval
    most, least = lost.interval
    if lost is retention:
        span = f"between {_of_100(least)} and {_of_100(most)}"
        return f"loses {_of_100(lost.mean)} more users in every 100 ({span})"
    return f"loses its users {-lost.mean:.1f} rounds sooner (between {-least:.1f} and {-most:.1f})"


def _of_100(share: float) -> str:
    return f"{-100 * share:.1f}"


def _also_lost(lead: Comparison) -> str:
    return f", and it {users_lost(lead)}" if lead.loses_users and lead.outcome is not Outcome.BETTER else ""


def _ending(others: Sequence[Comparison]) -> str:
    """One other challenger is named, and more are counted."""
    if not others:
        return "."
    if len(others) == 1:
        return f"; {_in_brief(others[0])}."
    groups = ([each for each in others if each.standing is outcome] for outcome in _PRECEDENCE)
    counts = [_counted(group) for group in groups if group]
    return f". Of the {len(others)} other challengers, {listed(counts)}."


def _in_brief(other: Comparison) -> str:
    clause = f"{other.challenger} is {_IN_BRIEF[other.standing]}"
    if other.standing is Outcome.LOSES_USERS:
        return f"{clause}, since it {users_lost(other)}"
    return clause + (_harm(other) if other.standing is Outcome.BETTER else "")


def _counted(group: Sequence[Comparison]) -> str:
    standing, size = group[0].standing, len(group)
    if standing is Outcome.LOSES_USERS:
        return f"{size} {'loses' if size == 1 else 'lose'} users"
    clause = f"{size} {'is' if size == 1 else 'are'} {_IN_BRIEF[standing]}"
    if standing is Outcome.INVALID:
        # An alert has no table, and these are what must be put right.
        return f"{clause} ({listed([each.challenger for each in group])})"
    harmful = sum(bool(each.harmed_personas) for each in group) if standing is Outcome.BETTER else 0
    if harmful == size:
        return f"{clause} but {'harms' if size == 1 else 'harm'} a persona"
    return f"{clause} ({harmful} with harm to a persona)" if harmful else clause


def _harm(comparison: Comparison) -> str:
    return f", but it {_harms(comparison)}" if comparison.harmed_personas else ""


def _harms(comparison: Comparison) -> str:
    names = [f"“{name}”" for name in comparison.harmed_personas]
    return f"harms the persona{'s' * (len(names) > 1)} {listed(names)}"


def _advice(lead: Comparison, others: Sequence[Comparison], baseline: PolicySpec) -> str:
    if lead.outcome is Outcome.INVALID:
        return _FIX_FAILURES
    if baseline.is_reference:
        return f"{baseline.name} cannot be shipped. To decide, make the policy that you serve the baseline."
    if lead.loses_users:
        return f"Keep {baseline.name}. The stories of users who left show what drove them away."
    if may_agree_by_luck(lead):
        return (
            f"So few users cannot show that: all {lead.users} may agree by luck. Run again with more users."
        )
    if lead.outcome is Outcome.BETTER:
        if lead.harmed_personas:
            return f"Look at who is hurt before you ship {lead.challenger}.{_harmless_choice(others)}"
        favoured = f"The evidence favours shipping {lead.challenger}; no persona is measurably harmed."
        return favoured + _unseen_loss(lead)
    if lead.outcome is Outcome.INCONCLUSIVE:
        if lead.users_needed:
            return f"About {lead.users_needed:,} users should settle it, if the difference holds."
        return "Run again with more users."
    if lead.outcome is Outcome.EQUIVALENT:
        return f"Keep {baseline.name}, unless {lead.challenger} is simpler or cheaper to run."
    return f"Keep {baseline.name}."


def _harmless_choice(others: Sequence[Comparison]) -> str:
    for each in others:
        if each.recommended and not each.harmed_personas and not may_agree_by_luck(each):
            gain = f"{each.challenger} is better too, by {number(each.difference)}"
            return f" {gain}, and measurably harms no persona.{_unseen_loss(each)}"
    return ""


def _unseen_loss(lead: Comparison) -> str:
    """A guardrail that was not raised has not shown that nobody is lost."""
    if (stay := lead.retention and lead.retention.stay) and stay.interval and stay.interval[0] < 0:
        return f" It could still lose its users up to {-stay.interval[0]:.1f} rounds sooner."
    if not (lead.retention and lead.retention.interval and lead.retention.interval[0] < 0):
        return ""
    return f" It could still lose up to {_of_100(lead.retention.interval[0])} more users in every 100."


def listed(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
