"""A served decision as an event of Vowpal Wabbit's dsjson, for `--cb_adf` and `--cb_explore_adf`."""

from collections.abc import Mapping
from typing import Any

from policies.serving.inputs import HOUR, WEEKDAY
from simulations.logs.importer.exported import IN_DSJSON, label_of


def event_of(decision: Mapping[str, Any]) -> dict[str, Any]:
    """It has no `p`, since only the chosen tip's probability was logged."""
    candidates = decision["candidates"]
    # As levels: 23 o'clock is not more of anything than 1 o'clock.
    times = {HOUR: decision["hour"], WEEKDAY: decision["weekday"]}
    moment = {name: str(value) for name, value in times.items() if value is not None}
    # The chosen action comes first, and actions count from 1.
    order = sorted(range(len(candidates)), key=lambda at: candidates[at]["id"] != decision["tip_id"])
    return {
        **label_of(decision),
        "Timestamp": decision["created_at"],
        "Version": "1",
        "EventId": str(decision["decision_id"]),
        "a": [at + 1 for at in order],
        "c": {
            "User": {"id": decision["user_id"]},
            "Context": moment | _as_features(decision["context"]),
            "_multi": list(map(_action, candidates)),
        },
        # Vowpal Wabbit passes over a field that starts with an underscore.
        IN_DSJSON: decision,
    }


def _action(candidate: Mapping[str, Any]) -> dict[str, Any]:
    facts = {name: value for name, value in candidate.items() if name not in ("id", "features")}
    return {"Tip": {"id": candidate["id"]}, "Action": facts | _as_features(candidate.get("features", {}))}


def _as_features(values: Mapping[str, Any]) -> dict[str, Any]:
    """A name such as `_label` would be an instruction. No feature's own name has a `*`."""
    return {f"*{name}" if name.startswith("_") else name: value for name, value in values.items()}
