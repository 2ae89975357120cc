"""An edit, and what to do about a cycle, in words."""

from simulations.tuning.cycle.gate import objection
from simulations.tuning.cycle.records import Edit, Ending, Outcome

_AFTER_NO_CHANGE = {
    Ending.NO_SPREAD: "Keep the policy as it is: in this scenario there is nothing to learn from.",
    Ending.NOTHING_PROPOSED: "Keep the policy as it is. More users would show fainter patterns.",
    Ending.ALL_REJECTED: "Keep the policy as it is. The rejected edits are below, with the reasons.",
    Ending.FAILED_GATE: "Keep the policy as it is. The rejected edits are below, with the reasons.",
    Ending.PROPOSER_FAILED: "This says nothing about the policy. Check the model, and tune again.",
    Ending.INVALID: "Find out why the decisions failed, and tune again.",
}


def edit_in_words(edit: Edit) -> str:
    if edit.kind == "replace":
        return f"Replace “{edit.old}” with “{edit.rule}”"
    return f"{edit.kind.capitalize()} “{edit.rule or edit.old}”"


def advice(outcome: Outcome) -> str:
    """What to do next, before anyone has decided."""
    if not outcome.passed:
        return _AFTER_NO_CHANGE[outcome.ending]
    if not outcome.accepted:
        return "This cycle is only a report. To stage a proposal, tune again without “Report only”."
    if outcome.gain and objection(outcome.gain):
        return "Think twice before adopting. Tuning again with more users would settle it."
    return "Read the rules, then adopt or reject them. Adopting makes a new version, and promotes nothing."
