"""`{% load features %}`: features' values in words."""

from collections.abc import Mapping

from django import template

from oo_admin.figures import MINUS, in_full
from policies.algorithms.feature_list import Value

register = template.Library()


@register.filter
def in_words(features: Mapping[str, Value]) -> str:
    return " · ".join(f"{name}: {value_in_words(value)}" for name, value in features.items())


@register.filter
def value_in_words(value: Value | None) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else in_full(value).replace("-", MINUS)
