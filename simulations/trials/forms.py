"""The forms that start a trial and raise its share. Both take the share in per cent."""

from typing import Any

from django import forms

from policies.models import PolicyVersion
from policies.selectors import active_version
from simulations.trials.services import MAX_REASON_LENGTH, MAX_SHARE, MAX_WAIT_SECONDS, why_not_tried


class ShareForm(forms.Form):
    share = forms.DecimalField(
        label="Share of users (%)",
        initial=10,
        max_value=round(100 * MAX_SHARE),
        decimal_places=4,
        help_text="At most 50. It can be raised later, but not lowered.",
    )

    def clean_share(self) -> float:
        if self.cleaned_data["share"] <= 0:
            raise forms.ValidationError("Must be above 0.")
        return float(self.cleaned_data["share"] / 100)


class TrialForm(ShareForm):
    challenger = forms.ModelChoiceField(
        PolicyVersion.objects.none(), to_field_name="name", empty_label="Choose a policy"
    )
    fallback = forms.ModelChoiceField(
        PolicyVersion.objects.none(),
        to_field_name="name",
        required=False,
        empty_label="The active policy, or its fallback",
        help_text="The local policy that answers when a remote challenger fails or is slow.",
    )
    reward_wait_seconds = forms.IntegerField(
        label="Wait for a reward (seconds)",
        initial=3600,
        min_value=1,
        max_value=MAX_WAIT_SECONDS,
        help_text="A tip with no reward by then counts as 0, until a late one comes. The verdict can lag "
        "by this long, so choose the time within which most rewards arrive.",
    )
    reason = forms.CharField(
        max_length=MAX_REASON_LENGTH,
        widget=forms.Textarea({"rows": 3}),
        help_text="Why this policy deserves a trial. It is kept with the trial and in the audit log.",
    )
    practice = forms.BooleanField(
        label="Practice on simulated users",
        required=False,
        help_text="It splits only the traffic that is marked as simulated. Real users notice nothing.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.active = active_version()
        usable = [each for each in PolicyVersion.objects.filter(archived=False) if not why_not_tried(each)]
        self._offer("challenger", [each for each in usable if each != self.active])
        self._offer("fallback", [each for each in usable if each.spec.is_local])

    def _offer(self, name: str, versions: list[PolicyVersion]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = PolicyVersion.objects.filter(pk__in=[each.pk for each in versions]).order_by("name")
