from django import forms

MAX_ADDRESS = 2000
MAX_NOTE = 100


class RecipientForm(forms.Form):
    address = forms.CharField(
        label="Email address or webhook URL",
        max_length=MAX_ADDRESS,
        help_text="A webhook gets JSON that Slack accepts. Once it is saved, only its host is shown.",
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "spellcheck": "false"}),
    )
    note = forms.CharField(
        max_length=MAX_NOTE,
        required=False,
        help_text="Optional. Tells it from others, such as “#oo-on-call”.",
    )


class WebhookUrlForm(forms.Form):
    address = forms.CharField(
        label="Webhook URL",
        max_length=MAX_ADDRESS,
        help_text="Once it is saved, only its host is shown.",
        widget=RecipientForm.base_fields["address"].widget,
    )
