"""`{% load schedules %}`: last night in a line, and a night’s status."""

from typing import Any

from django import template

from simulations.nightly.models import Night, NightStatus
from simulations.nightly.overview import standings

register = template.Library()

_TONES: dict[str, str] = {
    NightStatus.RUNNING: "plain",
    NightStatus.OK: "good",
    NightStatus.CHANGED: "info",
    NightStatus.FAILED: "bad",
    NightStatus.MISSED: "unsure",
}


@register.inclusion_tag("nightly/status_pill.html")
def night_pill(night: Night) -> dict[str, Any]:
    return {"night": night, "tone": _TONES[night.status]}


@register.inclusion_tag("nightly/last_nights.html")
def last_nights() -> dict[str, Any]:
    return {"standings": [each for each in standings() if each.is_news]}
