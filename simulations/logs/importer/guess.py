"""A first guess at a file's mapping, from its headers and its first rows."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from oo_admin.tables.names import column_key, match_key
from oo_admin.tables.table import Table
from policies.algorithms.feature_list import Feature
from simulations.logs.importer.candidates import FEATURE_NAMES, ID_NAMES
from simulations.logs.importer.columns import REACTIONS
from simulations.logs.importer.features import feature_name
from simulations.logs.importer.mapping import (
    MAX_CONTEXT,
    MAX_TARGETS,
    OUTCOME_ROLES,
    TIP_ROLES,
    named_in_seconds,
)

_DWELL_IN_SECONDS = ("dwell_s", "dwell_sec", "dwell_secs", "dwell_seconds", "dwell_time_s", "duration_s")
# Likeliest first. A column goes to the first role that claims it.
_NAMES = {
    "reaction": ("reaction", "action", "response", "user_action", "outcome", "event", "feedback", "status"),
    "action": (
        *(name for name in ID_NAMES if name != "id"),
        *("action", "chosen_action", "chosen", "choice", "item", "tip", "treatment", "variant", "product_id"),
    ),
    "reward": ("reward", "click", "clicked", "is_click", "outcome", "conversion", "converted", "revenue"),
    "cost": ("cost", "loss", "label_cost"),
    "dwell": ("dwell_ms", "dwell_time_ms", *_DWELL_IN_SECONDS, "dwell", "dwell_time", "duration_ms"),
    "propensity": (
        *("propensity", "propensity_score", "pscore", "logging_probability", "logging_prob"),
        *("action_probability", "action_prob", "probability", "prob", "p"),
    ),
    "user": ("user_id", "user", "uid", "visitor_id", "visitor", "customer_id", "member_id", "account_id"),
    "time": ("timestamp", "time", "created_at", "datetime", "event_time", "shown_at", "ts", "date"),
    "candidates": ("candidates", "candidate_ids", "available_actions", "actions", "arms", "options", "items"),
    **FEATURE_NAMES,
    "hour": ("hour", "hour_of_day"),
    "weekday": ("day_of_week", "weekday", "dow"),
}
# A download of a run's events has these. Its persona is a truth that no policy may see.
_OF_A_RUN = ("round", "persona", "policy", "tip_content")
_TARGET = re.compile(r"target(_?(prob|propensity|pscore|policy).*)?|(p|pi|prob\w*)_target|pi_e")
# Any other column might have been filled in after the decision, and would give the reward away.
_CONTEXT = re.compile(
    r"(context|ctx|(user_?)?features?)[._\d].*|x_?\d+"
    r"|position|slot|persona|segment|device|platform|country|region|locale"
)


def guess_mapping(preview: Table, declared: Mapping[str, Feature] | None = None) -> dict[str, Any]:
    """Fields of a `ColumnMapping`. Some that it needs may be absent.

    `declared` are features that the console knows. A file does not say what a feature describes.
    """
    guess: dict[str, Any] = dict(preview.origin.roles)
    is_run = all(header in preview for header in _OF_A_RUN)
    if is_run and "priority" not in preview and (named := preview.find("features.action")):
        guess["action"] = named
    for role, names in _NAMES.items():
        if role in guess or (role in OUTCOME_ROLES and "cost" in guess):
            continue
        free = [header for header in preview.columns if header not in guess.values()]
        free = [header for header in free if not (is_run and header.startswith("features."))]
        alike = (header for name in names for header in free if _header_key(header) == match_key(name))
        if header := next((header for header in alike if _values_fit_role(preview, role, header)), None):
            guess[role] = header
    if not all(role in guess for role in TIP_ROLES):
        guess = {role: header for role, header in guess.items() if role not in TIP_ROLES}
    if "reward" in guess or "reaction" in guess:
        guess.pop("cost", None)
    if "reaction" not in guess:
        guess.pop("dwell", None)

    rest = {header: column_key(header) for header in preview.columns if header not in guess.values()}
    guess["targets"] = tuple(header for header, key in rest.items() if _TARGET.fullmatch(key))[:MAX_TARGETS]
    others = [header for header in rest if header not in guess["targets"]]
    guess["context"], guess["action_features"] = _features(others, declared or {}, is_run)
    guess["dwell_unit"] = "s" if named_in_seconds(guess.get("dwell", "")) else None
    return guess


def _features(
    headers: Collection[str], declared: Mapping[str, Feature], is_run: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of the context, and those of the chosen action, which would bias an estimate as context."""
    context, of_action = [], []
    for header in headers:
        key, feature = column_key(header), declared.get(feature_name(header))
        if is_run and not key.startswith("features."):
            continue
        if not key.startswith(("context.", "ctx.")) and (feature.of_task if feature else is_run):
            of_action.append(header)
        elif feature or _CONTEXT.fullmatch(key):
            context.append(header)
    return tuple(context[:MAX_CONTEXT]), tuple(of_action[:MAX_CONTEXT])


def _header_key(header: str) -> str:
    """`context.hour` is an hour and `Dwell (ms)` a dwell time, but `user.id` is the user's id."""
    *parents, last = re.sub(r"[()\[\]]", "", header).split(".")
    return match_key("".join([*parents[-1:], last]) if match_key(last) == "id" else last)


def _values_fit_role(preview: Table, role: str, header: str) -> bool:
    """Only names that can mean something else are held against their values."""
    if role == "reaction":
        return any(label.casefold() in REACTIONS for label in preview.categories(header).labels)
    if role == "candidates":
        return any(label.startswith("[") for label in preview.categories(header).labels)
    return True
