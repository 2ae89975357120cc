"""`{% load conformance %}`: a service's report, and the warning that follows from it."""

from typing import Any

from django import template

from oo_admin.encryption.keys import cannot_decrypt
from policies.models import PolicyVersion
from policies.remote.conformance.selectors import checks_of, sharing_state
from policies.remote.credentials import unreadable_credential

register = template.Library()

_CHECKS_LISTED = 10


@register.simple_tag
def conformance_of(version: PolicyVersion) -> dict[str, Any]:
    checks = checks_of(version)
    return {
        "recent": checks[:_CHECKS_LISTED],
        "latest": checks.first(),
        "reported": checks.filter(findings__isnull=False).first(),
        "lost_credential": cannot_decrypt("Its credential") if unreadable_credential(version) else "",
        "sharing": sharing_state([version.spec]),
    }
