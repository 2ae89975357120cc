"""An evaluation as the JSON file that both the console and `logs evaluate` give."""

from collections.abc import Sequence

from oo_admin.files import as_json
from simulations.logs.evaluation.records import OffPolicyResult


def result_file(result: OffPolicyResult, log_notes: Sequence[str]) -> str:
    document = {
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
    return as_json(document)
