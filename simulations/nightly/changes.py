"""What is different from earlier nights, and so why something moved."""

from collections.abc import Iterator, Sequence

from oo_admin.figures import signed
from policies.descriptions import quoted
from simulations.nightly.findings import CanaryTrace, Findings, NightChange, Reading, Setup
from simulations.stats.regression import drift


def setup_changes(now: Setup, before: Setup) -> Iterator[NightChange]:
    if now.baseline != before.baseline:
        text = f"The active policy changed from {before.baseline} to {now.baseline}."
        yield NightChange(
            kind="baseline", text=text + _rule_changes(now.baseline_rules, before.baseline_rules)
        )
    if _size(now) != _size(before):
        yield NightChange(
            kind="size",
            text=f"The size changed from {_size(before)} to {_size(now)} (users × rounds × tasks).",
        )
    if now.history_rounds != before.history_rounds:
        text = f"The history changed from {before.history_rounds:,} to {now.history_rounds:,} rounds."
        yield NightChange(kind="history", text=text)
    if now.scenario != before.scenario:
        yield NightChange(kind="scenario", text="The scenario changed.")
    if now.engine_version != before.engine_version:
        yield NightChange(
            kind="engine",
            text=f"The engine changed from version {before.engine_version} to {now.engine_version}.",
        )


def _rule_changes(now: Sequence[str], before: Sequence[str]) -> str:
    added, dropped = (
        [rule for rule in now if rule not in before],
        [rule for rule in before if rule not in now],
    )
    parts = [f"{verb} {quoted(rules)}" for verb, rules in (("adds", added), ("drops", dropped)) if rules]
    if not parts:
        return "" if now == before else " Its playbook has the same rules in another order."
    return f" Its playbook {' and '.join(parts)}."


def _size(setup: Setup) -> str:
    return f"{setup.n_users:,} × {setup.n_rounds:,} × {setup.tasks_per_round}"


def settings_change(now: Reading, earlier: Sequence[Findings]) -> NightChange | None:
    before = next((reading for night in earlier if (reading := night.reading(now.name))), now)
    if before.settings == now.settings:
        return None
    return NightChange(kind="settings", policy=now.name, text=f"The settings of {now.name} changed.")


def canary_change(
    now: Reading, comparable: Sequence[Reading], n_services: int
) -> tuple[NightChange | None, CanaryTrace | None]:
    """What the canary shows, and the trace that the next one is held against."""
    reference = next((reading.canary for reading in comparable if reading.canary), None)
    if now.canary is None or reference is None:
        return None, now.canary or reference
    if now.taught_by_service:
        return None, now.canary
    if not now.is_remote:
        if now.canary.users != reference.users or now.canary.digest == reference.digest:
            return None, now.canary
        text = f"The code behind {now.name} changed: with the same settings and seed, it earns other rewards."
        return NightChange(kind="code", policy=now.name, text=text), now.canary
    n_tests = n_services * (2 if now.canary.stayed else 1)
    earned = drift(now.canary.rewards, reference.rewards, n_tests) or 0
    kept = drift(now.canary.stayed, reference.stayed, n_tests) or 0
    if earned or kept:
        moves = [f"{signed(earned)} reward per tip"] * bool(earned)
        moves += [f"{signed(100 * kept, 1)} points of retention"] * bool(kept)
        text = (
            f"The remote service behind {now.name} now behaves differently: "
            f"{' and '.join(moves)} for the same users on the fixed seed."
        )
        return NightChange(
            kind="service", policy=now.name, text=text, rose=min(earned, kept) >= 0
        ), now.canary
    # A reference from a smaller or half-failed canary would stay blind for good.
    return None, now.canary if _known(now.canary) >= 2 * _known(reference) else reference


def _known(trace: CanaryTrace) -> int:
    return sum(reward is not None for reward in trace.rewards)


def cause_of_fall(now: Reading, change: NightChange | None, recent: Sequence[Findings]) -> str:
    """`recent` are the nights that it fell from: the canary may have seen the change first."""
    if change:
        return (
            "The service earns more on the fixed seed, so the cause is not known."
            if change.rose
            else change.text
        )
    seen = (each for night in recent for each in night.changes if each.policy == now.name)
    latest = next((each for each in seen if each.kind in ("service", "code")), None)
    if latest and not latest.rose:
        return f"On a recent night: {latest.text}"
    if now.canary is None:
        return "The canary did not finish, so the cause is not known."
    if now.taught_by_service:
        return "Its history comes from the baseline’s service, so the canary cannot tell the cause."
    if now.is_remote:
        return (
            "The canary shows no change: this is noise, or a change in the service too small for it to see."
        )
    return "Nothing changed on the fixed seed, so this is probably noise."
