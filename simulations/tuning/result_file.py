"""What `oo-admin tune` writes. It holds no id and no time, so the same seed gives the same file."""

from typing import Any

from simulations.records.result import Comparison, Difference
from simulations.runs.circularity import seen_the_exam
from simulations.tuning.cycle.records import CycleOutcome
from simulations.tuning.models import Tuning


def document(tuning: Tuning, outcome: CycleOutcome) -> dict[str, Any]:
    config = tuning.config
    return {
        "format": 1,
        "policy": config.policy.name,
        "scenario": config.scenario.name,
        "seed": config.seed,
        "proposer": tuning.model.label if tuning.model else "search",
        "report_only": config.report_only,
        "accepted": outcome.accepted,
        "passed": outcome.passed,
        "ending": outcome.ending,
        "sentence": outcome.sentence,
        "caveats": list(seen_the_exam([config.policy], config.scenario)),
        "edits": [edit.model_dump() for edit in outcome.edits],
        "rejected_edits": [
            {**each.edit.model_dump(), "reason": each.reason, "by": each.by}
            for each in outcome.rejected_edits
        ],
        "playbook": {"before": outcome.before, "after": outcome.after},
        "validation": _measured(outcome.validation),
        "gain": _measured(outcome.gain),
        "training": outcome.training.model_dump(),
        "contrasts": [contrast.model_dump() for contrast in outcome.contrasts],
    }


def _measured(comparison: Comparison | None) -> dict[str, Any]:
    if comparison is None:
        return {"difference": None, "interval": None, "retention": None, "users": 0, "personas": []}
    return {
        "difference": comparison.difference,
        "interval": comparison.interval,
        "retention": _retention(comparison.retention),
        "users": comparison.users,
        "personas": [
            {
                "persona": each.persona,
                "users": each.users,
                "difference": each.reward.mean,
                "interval": each.reward.interval,
                "retention": _retention(each.retention),
                "harmed": each.harmed,
            }
            for each in comparison.personas
        ],
    }


def _retention(retention: Difference | None) -> dict[str, Any] | None:
    return {"difference": retention.mean, "interval": retention.interval} if retention else None
