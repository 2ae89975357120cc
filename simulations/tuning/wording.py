"""Sizes, an edit, and what to do about a cycle, in words."""

from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.gate import objection
from simulations.tuning.cycle.records import CycleOutcome, Edit, Ending

_AFTER_NO_CHANGE = {
    Ending.NO_SPREAD: "Keep the policy as it is: in this scenario there is nothing to learn from.",
    Ending.NOTHING_PROPOSED: "Keep the policy as it is. More users would show fainter patterns.",
    Ending.ALL_REJECTED: "Keep the policy as it is. The rejected edits are below, with the reasons.",
    Ending.FAILED_GATE: "Keep the policy as it is. The rejected edits are below, with the reasons.",
    Ending.PROPOSER_FAILED: "This says nothing about the policy. Check the model, and tune again.",
    Ending.INVALID: "This says nothing about the policy: at most 1% of users may go without an answer. "
    "A model's failures are listed on the cycle's page. Tune again with the same seed, and only the "
    "answers that are missing are asked for.",
}


def usual_sizes() -> str:
    training, test = (CycleConfig.model_fields[name] for name in ("n_training_users", "n_validation_users"))
    return f"{training.default:,} to train on and {test.default:,} for each test"


def edit_in_words(edit: Edit) -> str:
    if edit.kind == "replace":
        return f"Replace “{edit.old}” with “{edit.rule}”"
    return f"{edit.kind.capitalize()} “{edit.rule or edit.old}”"


def advice(outcome: CycleOutcome) -> str:
    """What to do next, before anyone has decided."""
    if not outcome.passed:
        return _AFTER_NO_CHANGE[outcome.ending]
    if not outcome.accepted:
        return "This cycle is only a report. To stage a proposal, tune again without “Report only”."
    if outcome.gain and objection(outcome.gain):
        return "Think twice before adopting. Tuning again with more users would settle it."
    return "Read the rules, then adopt or reject them. Adopting makes a new version, and promotes nothing."
