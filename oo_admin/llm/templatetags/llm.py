"""`{% load llm %}`: what a job has asked of a model."""

from typing import Any

from django import template

from oo_admin.jobs.models import Job
from oo_admin.llm.usage import usage_of

register = template.Library()


@register.inclusion_tag("llm/usage.html")
def model_usage(job: Job) -> dict[str, Any]:
    return {"usage": usage_of(job.pk)}
