"""An evaluation as its result file holds it, and as the terminal shows it."""

from collections.abc import Sequence
from typing import Any

from simulations.logs.evaluation.records import ESTIMATORS, EstimatedReward, OffPolicyResult


def result_document(result: OffPolicyResult, log_notes: Sequence[str]) -> dict[str, Any]:
    return {
        "format": 1,
        "rows": result.rows,
        "logged_mean": result.logged.value,
        "compared_with": result.baseline.model_dump(mode="json"),
        "difference": result.difference.model_dump(mode="json"),
        "logger": result.logger,
        "effective_sample_size": result.effective_sample_size,
        "warnings": result.warnings,
        "estimates": {key: figure.model_dump(mode="json") for key, figure in result.estimates.items()},
        "outcome": result.outcome,
        "sentence": result.sentence,
        "notes": [*log_notes, *result.notes],
    }


def summary_lines(result: OffPolicyResult) -> list[str]:
    figures = result.of_logger | {ESTIMATORS[key][0]: each for key, each in result.estimates.items()}
    return [
        result.sentence,
        result.advice,
        "",
        f"{'Mean reward':<22}{'value':>10}  95% interval",
        *(f"{name:<22}{figure.value:>10.4g}  {_interval(figure)}" for name, figure in figures.items()),
        f"Effective sample size: {result.effective_sample_size:,.1f} of {result.rows:,} rows.",
    ]


def _interval(figure: EstimatedReward) -> str:
    return "{:.4g} to {:.4g}".format(*figure.shown_interval) if figure.shown_interval else "none"
