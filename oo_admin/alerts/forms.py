from django import forms


class RecipientForm(forms.Form):
    address = forms.CharField(
        label="Email address or webhook URL",
        max_length=2000,
        help_text="A webhook gets JSON that Slack accepts. Once it is saved, only its host is shown.",
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "spellcheck": "false"}),
    )
    note = forms.CharField(
        max_length=100, required=False, help_text="Optional. Tells it from others, such as “#oo-on-call”."
    )


class WebhookUrlForm(forms.Form):
    address = forms.CharField(
        label="Webhook URL",
        max_length=2000,
        help_text="Once it is saved, only its host is shown.",
        widget=RecipientForm.base_fields["address"].widget,
    )
