"""`{% load llm %}`: what a job has asked of a model."""

from typing import Any

from django import template

from simulations.jobs.models import Job
from simulations.llm.usage import usage_of

register = template.Library()


@register.inclusion_tag("llm/usage.html")
def model_usage(job: Job) -> dict[str, Any]:
    return {"usage": usage_of(job.pk)}
