"""`{% load conformance %}`: a service's report, and the warning that follows from it."""

from typing import Any

from django import template

from policies.models import PolicyVersion
from policies.remote.conformance.selectors import checks_of, sharing_state

register = template.Library()


@register.simple_tag
def conformance_of(version: PolicyVersion) -> dict[str, Any]:
    checks = checks_of(version)
    return {
        "latest": checks.first(),
        "reported": checks.filter(findings__isnull=False).first(),
        "sharing": sharing_state([version.spec]),
    }
