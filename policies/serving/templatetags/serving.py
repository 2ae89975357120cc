from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse

from policies.models import PolicyVersion
from policies.serving.selectors import ACTIVE, TRAFFIC_DAYS, recent_traffic, why_not_served

register = template.Library()


@register.inclusion_tag("serving/card.html", takes_context=True)
def serving_card(context: template.RequestContext, version: PolicyVersion) -> dict[str, Any]:
    """Where a policy is served, and its traffic. Nothing for one that cannot be served."""
    if why_not_served(version.spec):
        return {}
    origin = settings.OO_PUBLIC_URL or context.request.build_absolute_uri("/").removesuffix("/")
    own, active = reverse("serve:score", args=[version.name]), reverse(f"serve:score_{ACTIVE}")
    return {
        "version": version,
        "url": origin + own.removesuffix("/score"),
        "active_url": origin + active.removesuffix("/score") if hasattr(version, "activation") else None,
        "traffic": recent_traffic(version),
        "days": TRAFFIC_DAYS,
    }
