"""An evaluation as the JSON file that both the console and `logs evaluate` give."""

from collections.abc import Sequence

from oo_admin.files import as_json
from simulations.logs.evaluation.output import result_document
from simulations.logs.evaluation.records import OffPolicyResult


def result_file(result: OffPolicyResult, log_notes: Sequence[str]) -> str:
    return as_json(result_document(result, log_notes))
