"""What all forms share: Tabler's style, so that none names a CSS class, and how a refusal is shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.utils.html import format_html

from oo_admin.errors import InvalidInput, without_flags


@contextmanager
def refusals_on(form: forms.BaseForm, **renamed: str) -> Iterator[None]:
    """Catch `InvalidInput`, and put each problem beside its field or, if the form has none, at the top.

    A problem with a part, such as `sizes.2`, goes to the whole. `renamed` gives the form's name for a field.
    """
    try:
        yield
    except InvalidInput as refusal:
        for path, problem in refusal.problems.items():
            whole = path.partition(".")[0]
            name = path if path in form.fields else renamed.get(path) or renamed.get(whole, whole)
            form.add_error(name if name in form.fields else None, without_flags(problem))


def labelled_problems(form: forms.BaseForm) -> list[str]:
    """For showing a form's problems away from its fields."""
    return [
        f"{form[name].label}: {problem}" if name in form.fields else str(problem)
        for name, problems in form.errors.items()
        for problem in problems
    ]


def described_choice(name: str, description: str) -> tuple[str, str]:
    """A radio button or a checkbox with a line of explanation."""
    return name, format_html('{}<span class="aside">{}</span>', name, description)


class StyledField(forms.BoundField):
    @property
    def is_ticked(self) -> bool:
        """A checkbox, or a group of checkboxes or radio buttons."""
        return isinstance(self.field.widget, forms.CheckboxInput | forms.RadioSelect)

    def build_widget_attrs(self, attrs: dict[str, Any], widget: forms.Widget | None = None) -> dict[str, Any]:
        attrs = super().build_widget_attrs(attrs, widget)
        widget = widget or self.field.widget
        if widget.is_hidden:
            return attrs
        if self.is_ticked:
            style = "form-check-input"
        else:
            style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        classes = [style, attrs.get("class") or widget.attrs.get("class"), self.errors and "is-invalid"]
        return {**attrs, "class": " ".join(str(name) for name in classes if name)}


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = StyledField
