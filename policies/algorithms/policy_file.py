"""A policy as a file, to be played where there is no registry. A training's result is one too."""

from collections.abc import Mapping
from typing import Any

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.validation import checked_settings

FORMAT = 1


def why_not_exportable(spec: PolicySpec) -> str | None:
    if spec.is_local and not (spec.is_model or spec.is_reference):
        return None
    return f"{spec.name} does not choose tips by its settings alone, so no file can hold it."


def policy_document(spec: PolicySpec) -> dict[str, Any]:
    settings = spec.model_dump(mode="json", exclude={"name", "remote"})
    return {"format": FORMAT, "policy": spec.name, "prior": settings.pop("prior", None), "settings": settings}


def read_policy(fields: Mapping[str, Any]) -> PolicySpec:
    """Raises `InvalidInput`."""
    settings = fields.get("settings")
    if not isinstance(settings, dict) or "policy" not in fields:
        raise InvalidInput({"": "This is no policy's file. Export one from a policy's or a training's page."})
    if fields.get("format") != FORMAT:
        raise InvalidInput({"format": f"This release reads format {FORMAT}. Export it again, or upgrade."})
    spec = PolicySpec.checked(**settings | {"name": fields["policy"], "prior": fields.get("prior")})
    if problem := why_not_exportable(spec):
        raise InvalidInput({"": problem})
    return checked_settings(spec)
