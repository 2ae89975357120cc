"""The checks in code that every edit must pass, whoever proposed it."""

from collections.abc import Iterable
from functools import reduce

from policies.algorithms.playbook import MAX_RULES
from simulations.tuning.cycle.interfaces import Subject
from simulations.tuning.cycle.records import Edit, Playbook, RejectedEdit


def applied(edits: Iterable[Edit], playbook: Playbook) -> Playbook:
    return reduce(lambda so_far, edit: edit.applied_to(so_far), edits, playbook)


def guard(
    subject: Subject, edits: Iterable[Edit], budget: int
) -> tuple[tuple[Edit, ...], tuple[RejectedEdit, ...]]:
    """Each edit is judged against the playbook as the kept edits before it leave it."""
    kept: list[Edit] = []
    rejected = []
    for number, edit in enumerate(edits, start=1):
        if number > budget:
            reason: str | None = f"It is edit {number}, and the budget is {budget}."
        else:
            reason = _refusal(subject, edit, applied(kept, subject.playbook))
        if reason:
            rejected.append(RejectedEdit(edit=edit, reason=reason, by="guardrail"))
        else:
            kept.append(edit)
    return tuple(kept), tuple(rejected)


def _refusal(subject: Subject, edit: Edit, playbook: Playbook) -> str | None:
    if edit.old is not None and not (edit.old in playbook and edit.old in subject.playbook):
        return f"The playbook has no rule “{edit.old}” to {edit.kind}."
    if edit.rule is None:
        return None
    if edit.rule in playbook:
        return f"It repeats “{edit.rule}”."
    others = tuple(rule for rule in playbook if rule != edit.old)
    if len(others) >= MAX_RULES:
        return f"A playbook has at most {MAX_RULES} rules."
    return subject.refusal(edit.rule, others)
