from django import forms

from simulations.runs.judges.by_file.responses import MAX_MEGABYTES


class ResponsesForm(forms.Form):
    responses = forms.FileField(label="Responses file", help_text=f"JSON, up to {MAX_MEGABYTES} MB.")
    allow_missing = forms.BooleanField(
        label="Allow missing responses",
        required=False,
        help_text="They are recorded as failures: no reward, and no learning. "
        "If they touch more than 1% of users, the verdict is invalid.",
    )
