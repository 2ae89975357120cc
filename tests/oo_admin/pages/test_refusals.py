import pytest
from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.pages.forms import refusals_on


@pytest.mark.parametrize(
    ("path", "shown_at"),
    [
        ("sizes", "sizes"),
        ("sizes.2", "sizes"),
        ("values.alpha", "values.alpha"),
        ("policies.0", "challengers"),
        ("values.beta", "__all__"),
        ("", "__all__"),
    ],
)
def test_a_problem_is_shown_beside_its_field_or_else_at_the_top(path, shown_at):
    form = forms.Form({})
    form.fields = {name: forms.CharField(required=False) for name in ("sizes", "values.alpha", "challengers")}
    with refusals_on(form, policies="challengers"):
        raise InvalidInput({path: "Too many."})
    assert form.errors == {shown_at: ["Too many."]}
