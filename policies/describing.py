"""A policy's settings in words, and what changed between two versions."""

from policies.algorithms.catalog import PolicySpec


def exact(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def algorithm_label(spec: PolicySpec) -> str:
    algorithm = spec.algorithm_class
    return algorithm.label if algorithm else spec.algorithm


def settings_of(spec: PolicySpec) -> dict[str, str]:
    settings = {"Algorithm": algorithm_label(spec)}
    if spec.feature_set:
        settings["Feature set"] = spec.feature_set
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


def parameter_label(name: str, title: str | None) -> str:
    return f"{title} ({name})" if title else name


def changes(before: PolicySpec, after: PolicySpec) -> list[str]:
    old, new = settings_of(before), settings_of(after)
    found = [
        f"{label}: {old.get(label, 'none')} → {new.get(label, 'none')}"
        for label in old | new
        if old.get(label) != new.get(label)
    ]
    credentials = {spec.remote and spec.remote.credential_id for spec in (before, after)}
    if len(credentials) == 2 and all(credentials):
        found.append("Other credentials")
    if before.description != after.description:
        found.append("Another description")
    return found
