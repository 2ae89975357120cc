"""`{% load decision_record %}`: the filters of a promotion's Markdown record."""

from datetime import UTC, datetime

from django import template

from oo_admin.figures import signed
from policies.algorithms.catalog import PolicySpec
from policies.descriptions import quoted
from policies.remote.conformance.selectors import address_of
from simulations.promotion.markdown import as_text
from simulations.records.result import Difference, Interval

register = template.Library()
register.filter(as_text)


@register.filter
def as_quote(text: str) -> str:
    return "\n>\n".join(f"> {as_text(line)}" for line in text.splitlines() if line.strip())


@register.filter
def described(spec: PolicySpec) -> str:
    features = [f"{spec.feature_set} features"] if spec.feature_set else []
    parts = [spec.algorithm, *features, *(f"{name} = {value}" for name, value in spec.parameters.items())]
    base = f"the service at {address_of(spec.remote)}" if spec.remote else ", ".join(parts)
    return f"{spec.name} ({base})" + (f" with the playbook {quoted(spec.playbook)}" if spec.playbook else "")


@register.filter
def from_to(interval: Interval | None) -> str:
    return f"{signed(interval[0])} to {signed(interval[1])}" if interval else "no interval"


@register.filter
def in_points(retention: Difference) -> str:
    ends = " to ".join(signed(100 * end, 1) for end in retention.interval or ())
    stay = f", and {signed(retention.stay.mean, 1)} rounds stayed" if retention.stay else ""
    return f"{signed(100 * retention.mean, 1)} points ({ends or 'no interval'}){stay}"


@register.filter
def in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
