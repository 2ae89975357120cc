"""The cap on an experiment's outcomes."""

from django import forms


def cap_field() -> forms.FloatField:
    return forms.FloatField(
        label="Cap on outcomes",
        required=False,
        help_text="A larger outcome counts as this much, and so does a larger loss. Empty is no cap.",
    )


class CapForm(forms.Form):
    outcome_cap = cap_field()
