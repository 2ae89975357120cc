"""Which fit a scenario comes from. Runs hold a copy of their scenario, so it is found by its content."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q

from simulations.logs.models import ScenarioFit
from simulations.records.scenario import Scenario

_LABELS = {"name": True, "description": True}


@dataclass(frozen=True)
class Provenance:
    fit: ScenarioFit
    edited: bool


def fingerprint(scenario: Scenario) -> str:
    """New names and descriptions leave it as it is, and so does a field that a later release adds."""
    labels: dict[str, Any] = {**_LABELS, "personas": {"__all__": _LABELS}}
    content = scenario.model_dump(mode="json", exclude=labels, exclude_defaults=True)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def provenance_of(scenario: Scenario, copied_at: datetime | None = None) -> Provenance | None:
    """The fit that made the stored scenario of this name, or else the latest that made an equal one."""
    mark = fingerprint(scenario)
    fits = ScenarioFit.objects.filter(Q(scenario__name=scenario.name) | Q(fingerprint=mark))
    if copied_at:
        fits = fits.filter(job__created_at__lte=copied_at)
    found = list(fits.select_related("job", "scenario").order_by("-job__created_at"))
    namesakes = [fit for fit in found if fit.scenario and fit.scenario.name == scenario.name]
    fit = next(iter(namesakes or found), None)
    return Provenance(fit, edited=fit.fingerprint != mark) if fit else None
