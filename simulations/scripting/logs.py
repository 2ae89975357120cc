"""Off-policy evaluation of a data frame."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from policies.requests import PolicyRequest
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.of_file import log_and_target
from simulations.logs.evaluation.output import result_document, summary_lines
from simulations.scripting.arguments import File, known_policy, under
from simulations.scripting.frames import (
    Answer,
    Data,
    as_list,
    check_names,
    in_keywords,
    refusing_in_keywords,
    source_of,
)
from simulations.scripting.keywords import known_keywords
from simulations.scripting.progress import Progress, reporting


class Evaluation(Answer):
    """What another policy would have earned on a log."""

    @property
    def outcome(self) -> str:
        """`better`, `worse`, `inconclusive` or `unanswerable`."""
        return str(self._document["outcome"])

    @property
    def sentence(self) -> str:
        return str(self._document["sentence"])


@known_keywords
def evaluate_log(
    data: Data,
    *,
    action: str | None = None,
    propensity: str | None = None,
    reward: str | None = None,
    cost: str | None = None,
    reaction: str | None = None,
    dwell: str | None = None,
    user: str | None = None,
    time: str | None = None,
    candidates: str | None = None,
    hour: str | None = None,
    weekday: str | None = None,
    context: Sequence[str] = (),
    action_features: Sequence[str] = (),
    dwell_unit: Literal["ms", "s"] | None = None,
    higher_is_better: bool = False,
    target_column: str | None = None,
    target_policy: File | Mapping[str, Any] | None = None,
    actions: int | None = None,
    progress: Progress = True,
) -> Evaluation:
    """Estimate what another policy would have earned. The keywords are the flags of `oo-admin logs evaluate`.

    Args:
        data: A data frame, an Arrow table, a dictionary of columns or a file.
        target_policy: A built-in name, an inline policy's dictionary or a file that the console exported.
            With neither this nor `target_column`, the target is the uniform policy.

    Raises:
        InvalidInput: For a bad argument, or data that can give no answer.

    >>> log = {"item": ["a", "b"] * 200, "click": [1, 0] * 200, "p": [0.5] * 400, "new": [1, 0] * 200}
    >>> evaluate_log(log, action="item", reward="click", propensity="p", target_column="new").outcome
    'better'
    """
    columns = {
        **{"action": action, "propensity": propensity, "reward": reward, "cost": cost},
        **{"reaction": reaction, "dwell": dwell, "user": user, "time": time, "candidates": candidates},
        **{"hour": hour, "weekday": weekday},
    }
    check_names(**columns, target_column=target_column)
    fields: dict[str, Any] = {"context": as_list(context), "action_features": as_list(action_features)}
    fields |= columns | {"dwell_unit": dwell_unit, "higher_is_better": higher_is_better}
    with refusing_in_keywords(evaluate_log), reporting(progress, "Evaluating") as report:
        source, policy = source_of(data), _policy(target_policy)
        log, target = log_and_target(source, fields, policy, target_column, actions)
        result = evaluate(log, target, progress=report)
    document = json.loads(json.dumps(result_document(result, log.notes)))
    for key in ("warnings", "notes"):
        document[key] = [in_keywords(each, evaluate_log) for each in document[key]]
    return Evaluation(document, [*summary_lines(result), "", *document["notes"]])


def _policy(given: object) -> PolicySpec | None:
    with under("target_policy"):
        if isinstance(given, Mapping):
            return PolicyRequest.checked(**given).spec()
        if isinstance(given, str | os.PathLike):
            return known_policy(given)
        if given is not None:
            raise InvalidInput(
                {"": "Must be a name, a file or a dictionary. For code of your own, use target_column."}
            )
    return None
