"""`{% load logs %}`: a fitted scenario's check, on the pages of scenarios and runs."""

from django import template

from simulations.logs.charts import panel_chart
from simulations.logs.provenance import provenance_of

register = template.Library()
register.simple_tag(provenance_of)
register.filter(panel_chart)
