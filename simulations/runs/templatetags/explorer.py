"""`{% load explorer %}`: links to a run's tables as CSV."""

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from oo_admin.pages.templatetags.console import icon
from simulations.runs.models import Run

register = template.Library()


@register.simple_tag
def csv_link(run: Run, table: str) -> str:
    """For the corner of the card that shows the table."""
    return format_html(
        '<a class="btn btn-sm btn-ghost float-end ms-3" href="{}" aria-label="CSV: {}">{}CSV</a>',
        reverse("runs:table", args=[run.pk, table]),
        table,
        icon("download"),
    )


@register.simple_tag
def csv_links(run: Run) -> str:
    # Django loads every tag library at start-up, which this import would slow.
    from simulations.runs.explorer.table_files import TABLES

    tables = {
        name: each for name, each in TABLES.items() if name != "memory" or run.config.scenario.remembers
    }
    links = ((reverse("runs:table", args=[run.pk, name]), table.title) for name, table in tables.items())
    return format_html_join("", '<a class="btn btn-sm" href="{}">{}</a>', links)
