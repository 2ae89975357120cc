from collections.abc import Sequence
from typing import Any

from django import template

from policies.algorithms.playbook import Rule
from policies.descriptions import line_diff

register = template.Library()


@register.inclusion_tag("policies/rules_diff.html")
def rules_diff(before: Sequence[Rule | str], after: Sequence[Rule | str]) -> dict[str, Any]:
    """Both playbooks as one list, in which what is added and what is removed are marked."""
    return {"lines": line_diff(before, after)}
