"""Renders any form in Tabler's style, so that no form names a CSS class."""

from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting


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
