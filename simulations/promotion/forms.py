from django import forms

MAX_REASON = 4000


class PromotionForm(forms.Form):
    # The policy that was active when the page was drawn.
    replacing = forms.CharField(widget=forms.HiddenInput, required=False)
    reason = forms.CharField(
        widget=forms.Textarea({"rows": 3}),
        required=False,
        max_length=MAX_REASON,
        help_text="It is kept in the decision record, for whoever later asks why.",
    )
