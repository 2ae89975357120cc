"""`{% load promotion %}`: what other apps' pages show of promotion."""

from typing import Any

from django import template
from django.db.models import Q
from django.template import Context

from policies.models import PolicyVersion
from policies.selectors import active_version
from simulations.promotion.evidence import registered_name
from simulations.promotion.models import Promotion
from simulations.promotion.selectors import history, in_force
from simulations.records.config import RunConfig

register = template.Library()

_ON_A_POLICYS_PAGE = 5


@register.inclusion_tag("promotion/active.html", takes_context=True)
def active_policy(context: Context) -> dict[str, Any]:
    active = active_version()
    return {"active": active, "record": in_force(active), "perms": context.get("perms")}


@register.simple_tag
def promotable(config: RunConfig) -> list[str]:
    active = active_version().name
    return [
        spec.name
        for spec in config.policies
        if not spec.is_reference and spec.name not in config.controls and registered_name(spec.name) != active
    ]


@register.simple_tag
def promotions_of(version: PolicyVersion) -> list[Promotion]:
    return list(history().filter(Q(policy=version) | Q(previous=version))[:_ON_A_POLICYS_PAGE])
