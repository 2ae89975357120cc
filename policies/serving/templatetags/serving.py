from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse

from policies.models import PolicyVersion
from policies.selectors import default_fallback
from policies.serving.selectors import ACTIVE, TRAFFIC_DAYS, recent_notes, recent_traffic, why_not_served

register = template.Library()


@register.inclusion_tag("serving/card.html", takes_context=True)
def serving_card(context: template.RequestContext, version: PolicyVersion) -> dict[str, Any]:
    """Where a policy is served, and its traffic. Nothing for one that cannot be served."""
    if version.spec.is_local and why_not_served(version.spec):
        return {}
    origin = settings.OO_PUBLIC_URL or context.request.build_absolute_uri("/").removesuffix("/")
    own, active = reverse("serve:score", args=[version.name]), reverse(f"serve:score_{ACTIVE}")
    is_active, is_local = hasattr(version, "activation"), version.spec.is_local
    return {
        "version": version,
        "url": origin + own.removesuffix("/score") if is_local else None,
        "active_url": origin + active.removesuffix("/score") if is_active or not is_local else None,
        "fallback": default_fallback() if is_active and not is_local else None,
        "traffic": recent_traffic(version),
        "notes": recent_notes(version),
        "days": TRAFFIC_DAYS,
    }
