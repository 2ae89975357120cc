"""`{% load promotion %}`: what other apps' pages show of promotion."""

from typing import Any

from django import template
from django.db.models import Q
from django.template import Context

from policies.models import PolicyVersion
from policies.selectors import active_version, default_fallback
from policies.serving.selectors import running_trial
from simulations.promotion.candidates import Candidate, is_copy_of, obstacle_to
from simulations.promotion.models import Promotion
from simulations.promotion.selectors import history, in_force, possible_fallbacks, usual_fallback
from simulations.records.config import RunConfig

register = template.Library()
for selector in (default_fallback, possible_fallbacks, running_trial, usual_fallback):
    register.simple_tag(selector)

_ON_A_POLICYS_PAGE = 5


@register.inclusion_tag("promotion/active.html", takes_context=True)
def active_policy(context: Context) -> dict[str, Any]:
    active = active_version()
    return {"active": active, "record": in_force(active), "perms": context["perms"], "user": context["user"]}


@register.simple_tag
def promotable(config: RunConfig) -> list[str]:
    active = active_version()
    return [
        spec.name
        for spec in config.policies
        if not spec.is_reference and spec.name not in config.controls and not is_copy_of(spec, active)
    ]


@register.simple_tag
def promotions_of(version: PolicyVersion) -> list[Promotion]:
    return list(history().filter(Q(policy=version) | Q(previous=version))[:_ON_A_POLICYS_PAGE])


@register.simple_tag
def can_be_promoted(version: PolicyVersion) -> bool:
    return obstacle_to(Candidate(version.spec, version), active_version()) is None
