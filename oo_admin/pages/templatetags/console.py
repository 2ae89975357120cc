"""What every template has without loading it: icons, charts, tables, terms and figures. See docs/pages.md."""

from collections.abc import ItemsView, Mapping
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from django import template
from django.templatetags.static import static
from django.utils.html import format_html, json_script

from oo_admin import figures
from oo_admin.errors import without_flags
from oo_admin.pages import charts
from oo_admin.pages.access import roles_with
from oo_admin.pages.glossary import GLOSSARY
from oo_admin.pages.requests import ONCE_FIELD

register = template.Library()
register.filter(without_flags)


@register.filter
def items(mapping: Mapping[Any, Any]) -> ItemsView[Any, Any]:
    """For keys that users name: `mapping.items` would find the key "items" first."""
    return mapping.items()


@register.simple_tag
def icon(name: str, classes: str = "") -> str:
    sprite = static("oo/vendor/tabler-icons/sprite.svg")
    return format_html(
        '<svg class="icon {}" aria-hidden="true"><use href="{}#{}"/></svg>', classes, sprite, name
    )


@register.simple_tag
def chart(figure: charts.Figure, description: str) -> str:
    """The description is read out to those who cannot see the chart, and identifies it between polls."""
    return format_html(
        '<div class="chart" role="img" aria-label="{}" style="min-height: {}px">{}</div>',
        description,
        figure["layout"]["height"],
        json_script(figure),
    )


@register.simple_block_tag
def table(content: str, classes: str = "") -> str:
    """A card's table. Where it is too wide it scrolls, by keyboard too."""
    markup = '<div class="table-responsive" tabindex="0"><table class="table card-table {}">{}</table></div>'
    return format_html(markup, classes, content)


@register.simple_block_tag
def empty_state(content: str, symbol: str, title: str) -> str:
    markup = '<div class="empty-icon">{}</div><h2 class="empty-title">{}</h2><p class="empty-subtitle">{}</p>'
    return format_html(f'<div class="empty py-6">{markup}</div>', icon(symbol), title, content)


@register.simple_tag
def swatch(series: int) -> str:
    return format_html('<span class="swatch" style="background: {}"></span>', charts.colour(series))


@register.simple_tag
def term(text: str, key: str = "") -> str:
    """`text`, explained by the glossary's entry for `key`, or for the text itself."""
    return format_html(
        '<button type="button" class="term" popovertarget="{id}" title="{meaning}">{text}</button>'
        '<span class="term-meaning" id="{id}" popover>{meaning}</span>',
        id=f"term-{uuid4().hex[:8]}",
        text=text,
        meaning=GLOSSARY[key or text.lower()],
    )


@register.simple_tag(takes_context=True)
def who_can(context: template.Context, permission: str, doing: str, classes: str = "mt-2") -> str:
    """In place of a next step's button, for whoever lacks the permission. Others get nothing."""
    if context["user"].has_perm(permission):
        return ""
    markup = '<p class="text-secondary mb-0 {}">{} needs the {} role.</p>'
    return format_html(markup, classes, doing, roles_with(permission) or "superuser")


@register.simple_tag
def once() -> str:
    """A hidden token that lets `submission_key` tell a form posted twice from a new one."""
    return format_html('<input type="hidden" name="{}" value="{}">', ONCE_FIELD, uuid4().hex)


@register.filter
def when(moment: datetime | None) -> str:
    """In UTC, until console.js puts it in the viewer's zone."""
    if not moment:
        return figures.MISSING
    moment = moment.astimezone(UTC)
    return format_html(
        '<time data-local datetime="{0}" title="{1}">{1}</time>',
        moment.isoformat(timespec="seconds"),
        f"{moment:%Y-%m-%d %H:%M} UTC",
    )


# A template gives "" for a variable that is missing, such as the end of a null interval.
@register.filter
def number(value: Any, digits: int | None = None) -> str:
    return figures.number(None if value == "" else value, digits)


@register.filter
def signed(value: Any, digits: int | None = None) -> str:
    return figures.signed(None if value == "" else value, digits)


@register.filter
def percent(value: Any, digits: int = 1) -> str:
    return figures.percent(None if value == "" else value, digits)


@register.filter
def duration(value: Any) -> str:
    return figures.duration(None if value == "" else value)
