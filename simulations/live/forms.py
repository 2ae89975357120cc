from django import forms


class SelectionForm(forms.Form):
    start = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    end = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    by_name = forms.BooleanField(
        label="Requests to",
        required=False,
        widget=forms.Select(choices=[("", "/serve/active"), ("true", "A policy’s name")]),
    )
    simulated = forms.BooleanField(required=False, widget=forms.HiddenInput)


class SilenceForm(forms.Form):
    minutes = forms.IntegerField(
        label="Minutes without a reward",
        help_text="Choose longer than the quietest stretch of an ordinary night.",
    )
