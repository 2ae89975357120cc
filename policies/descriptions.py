"""A policy's settings in words, and what changed between two versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from policies.algorithms.catalog import MODEL_LABEL, PolicySpec
from policies.algorithms.feature_list import Feature
from policies.algorithms.playbook import Rule


@dataclass(frozen=True)
class DiffLine:
    change: Literal["kept", "added", "removed"]
    text: str


def exact(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def algorithm_label(spec: PolicySpec) -> str:
    algorithm = spec.algorithm_class
    return algorithm.label if algorithm else MODEL_LABEL if spec.is_model else spec.algorithm


def settings_of(spec: PolicySpec) -> dict[str, str]:
    settings = {"Algorithm": algorithm_label(spec)}
    if spec.feature_set:
        settings["Feature set"] = spec.feature_set
    if spec.terms:
        settings["Terms"] = str(len(spec.terms))
    fields = spec.algorithm_class.model_fields if spec.algorithm_class else {}
    # Sorted, because PostgreSQL does not keep the order of a JSON object's keys.
    for name, value in sorted(spec.parameters.items()):
        settings[parameter_label(name, fields[name].title if name in fields else None)] = exact(value)
    if remote := spec.remote:
        settings |= {
            "URL": remote.url,
            "Path suffix": remote.suffix or "none",
            "Calls at once": str(remote.concurrency),
            "Timeout": f"{exact(remote.timeout_seconds)} s",
            "Credentials": "stored" if remote.credential_id else "none",
        }
    return settings


def declared_features(spec: PolicySpec) -> list[tuple[str, Feature, str]]:
    """Each with its name, and its values in words. What it reads of a user's memory comes last."""
    memory = {name: spec.feature_list[name] for name in spec.remembered}
    return [(name, feature, _values(feature)) for name, feature in (spec.features | memory).items()]


def _values(feature: Feature) -> str:
    if feature.kind == "number":
        return " to ".join(map(exact, feature.span))
    return ", ".join(feature.level_names) or "true or false"


def parameter_label(name: str, title: str | None) -> str:
    if title and title.casefold() == name:
        return title
    return f"{title} ({name})" if title else name


def line_diff(before: Sequence[Rule | str], after: Sequence[Rule | str]) -> list[DiffLine]:
    """Order matters in a playbook, so a rule that moved is removed and added."""
    old, new = list(map(str, before)), list(map(str, after))
    lines = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += [DiffLine("kept" if kind == "equal" else "removed", text) for text in old[old_start:old_end]]
        if kind != "equal":
            lines += [DiffLine("added", text) for text in new[new_start:new_end]]
    return lines


def quoted(rules: Sequence[Rule | str]) -> str:
    return "; ".join(f"“{rule}”" for rule in rules)


def _declaration(feature: Feature) -> str:
    return f"{feature.in_words} ({_values(feature)})"


def changes(before: PolicySpec, after: PolicySpec) -> list[str]:
    """All but the rules, which `line_diff` compares."""
    old, new = settings_of(before), settings_of(after)
    found = [
        f"{label}: {old.get(label, 'none')} → {new.get(label, 'none')}"
        for label in old | new
        if old.get(label) != new.get(label)
    ]
    for verb, have, lack in (("added", after, before), ("removed", before, after)):
        if terms := [term for term in have.terms if term not in lack.terms]:
            found.append(f"Terms {verb}: {', '.join(terms)}")
    for name, feature in after.features.items():
        if (earlier := before.features.get(name)) and _declaration(earlier) != _declaration(feature):
            found.append(f"{name}: {_declaration(earlier)} → {_declaration(feature)}")
    credentials = {spec.remote and spec.remote.credential_id for spec in (before, after)}
    if len(credentials) == 2 and all(credentials):
        found.append("Other credentials")
    if before.description != after.description:
        found.append("Another description")
    return found
