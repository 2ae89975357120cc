from django import forms

from policies.names import MAX_LENGTH
from simulations.runs.models import Run

MAX_REASON = 4000


class PromotionForm(forms.Form):
    # The policy that was active when the page was drawn, and the digest of what the page showed.
    replacing = forms.CharField(widget=forms.HiddenInput, required=False)
    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    register_as = forms.CharField(
        label="Name in the registry",
        required=False,
        max_length=MAX_LENGTH,
        help_text="No registered policy has these settings, so promoting registers them.",
    )
    fallback = forms.CharField(required=False, max_length=MAX_LENGTH)
    reason = forms.CharField(
        widget=forms.Textarea({"rows": 3}),
        required=False,
        max_length=MAX_REASON,
        help_text="It is kept in the decision record, for whoever later asks why.",
    )


class CandidateForm(forms.Form):
    """A registered policy, or one of a run's."""

    policy = forms.CharField()
    run = forms.ModelChoiceField(Run.objects.all(), required=False)
