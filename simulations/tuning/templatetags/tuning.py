"""`{% load tuning %}`: cycles on the pages of other apps, and the parts of a cycle's own."""

from typing import Any

from django import template
from django.db.models import Q

from policies.algorithms.catalog import PolicySpec
from policies.models import PolicyVersion
from simulations.rollouts.prompt import WEEKDAYS
from simulations.tuning.cycle.contrasted_rounds import ContrastedRound, contrasted_rounds
from simulations.tuning.cycle.records import Contrast
from simulations.tuning.models import Standing, Tuning
from simulations.tuning.selectors import awaiting_decision, listed_tunings, why_not_tunable
from simulations.tuning.wording import edit_in_words

register = template.Library()
register.filter(edit_in_words)

_IN_A_PANEL = 5
_TONES: dict[str, str] = {
    Standing.STAGED: "info",
    Standing.ADOPTED: "good",
    Standing.WOULD_PASS: "unsure",
    Standing.INVALID: "bad",
}


@register.filter
def standing_tone(tuning: Tuning) -> str:
    return _TONES.get(tuning.standing, "plain")


@register.filter
def is_tunable(spec: PolicySpec) -> bool:
    return why_not_tunable(spec) is None


@register.filter
def side_by_side(contrast: Contrast) -> list[tuple[str, ContrastedRound]]:
    """Each round's time, and what the best and the worst attempt picked."""
    return [
        (f"{WEEKDAYS[each.day_of_week][:3]} {each.hour:02}:00", each) for each in contrasted_rounds(contrast)
    ]


@register.inclusion_tag("tuning/staged.html")
def staged_proposals() -> dict[str, Any]:
    """For the home page: of each policy's proposals, the newest."""
    waiting = list(awaiting_decision())
    newest: dict[int, Tuning] = {}
    for tuning in waiting:
        newest.setdefault(tuning.version_id, tuning)
    shown = list(newest.values())[:_IN_A_PANEL]
    return {"tunings": shown, "more": len(waiting) - len(shown)}


@register.simple_tag
def tunings_of(version: PolicyVersion) -> list[Tuning]:
    """Its latest cycles, and the one that made it."""
    return list(listed_tunings().filter(Q(version=version) | Q(adopted_as=version))[:_IN_A_PANEL])
