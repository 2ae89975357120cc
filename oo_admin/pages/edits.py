"""Two people in one form: a field that someone did not touch must not undo the other's change."""

import json
from collections.abc import Iterable

from django import forms
from django.http import HttpRequest, QueryDict
from django.utils.html import format_html

Values = dict[str, list[str]]


def shown_values(form: forms.BaseForm) -> Values:
    """What a browser would post from this unbound form."""
    values = {field.html_name: field.value() for field in form}
    return {name: _as_posted(value if isinstance(value, list) else [value]) for name, value in values.items()}


class Edit:
    """`data` is the post, with the `stored` value in each field that its sender left as they found it.

    It is None for a GET. `clashes` are the fields that both changed. The form must hold `field`.
    Fields whose names start with one of `rows` are numbered, so they count as one once a row comes or goes.
    """

    def __init__(self, request: HttpRequest, stored: Values, rows: tuple[str, ...] = ()) -> None:
        self.field = format_html('<input type="hidden" name="opened" value="{}">', json.dumps(stored))
        self.data: QueryDict | None = None
        self.clashes: list[str] = []
        if request.method == "POST":
            self.data = request.POST.copy()
            if opened := _opened(self.data):
                self._merge(self.data, opened, stored, rows)

    def _merge(self, data: QueryDict, opened: Values, stored: Values, rows: tuple[str, ...]) -> None:
        posted = {name: _as_posted(values) for name, values in data.lists()}
        numbered = [{name for name in each if name.startswith(rows)} for each in (posted, opened, stored)]
        linked = set() if numbered[0] == numbered[1] == numbered[2] else set().union(*numbered)
        for names in (linked, *({name} for name in stored if name not in linked)):
            mine, before, theirs = (
                [each.get(name, []) for name in names] for each in (posted, opened, stored)
            )
            if theirs in (before, mine):
                continue
            if mine != before:
                self.clashes += names
                continue
            for name in names:
                if stored.get(name):
                    data.setlist(name, stored[name])
                else:
                    data.pop(name, None)


def _opened(data: QueryDict) -> Values:
    try:
        return dict(json.loads(data.get("opened", "")))
    except (TypeError, ValueError):
        return {}


def _as_posted(values: Iterable[object]) -> list[str]:
    texts = ("on" if each is True else str(each) for each in values if each is not None and each is not False)
    return sorted(filter(None, (text.replace("\r\n", "\n").strip() for text in texts)))
