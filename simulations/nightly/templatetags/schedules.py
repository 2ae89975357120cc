"""`{% load schedules %}`: the home page's line on last night."""

from typing import Any

from django import template

from simulations.nightly.history.standings import standings

register = template.Library()


@register.inclusion_tag("nightly/last_nights.html")
def last_nights() -> dict[str, Any]:
    return {"standings": [each for each in standings() if each.is_news]}
