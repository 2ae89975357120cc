from django import forms


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=100,
        help_text="What will use it, so that you know later whether it can be revoked.",
        widget=forms.TextInput({"autofocus": True}),
    )
