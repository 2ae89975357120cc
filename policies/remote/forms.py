"""A policy from a URL. What is typed as a credential is never sent back to the browser."""

import re
from typing import Any

from django import forms

from oo_admin.pages.forms import refusals_on
from policies.algorithms.catalog import RemoteSettings
from policies.names import MAX_LENGTH
from policies.playbook_field import PlaybookField
from policies.remote.credentials import read_credential
from policies.remote.service import CredentialGone, Service, read_service
from policies.remote.services import MAX_DESCRIPTION

_DEFAULTS = {name: field.default for name, field in RemoteSettings.model_fields.items()}


class _AddressInput(forms.TextInput):
    def format_value(self, value: Any) -> str | None:
        return re.sub(r"(?s)^(\s*https?://)?.*@", r"\1", value) if value else None


class ServiceForm(forms.Form):
    """Once valid, it has a `service`. `earlier` are the settings of the version that this one follows."""

    service: Service

    url = forms.CharField(
        label="Base URL",
        widget=_AddressInput({"inputmode": "url", "placeholder": "http://127.0.0.1:9000"}),
        help_text="/score and /reward are added to it. Its host must be on the operator’s allow-list.",
    )
    suffix = forms.CharField(
        label="Path suffix",
        required=False,
        help_text="For a service that scores at /score/egreedy: /egreedy.",
    )
    token = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Sent as a bearer token. It is never shown again.",
    )
    forget_token = forms.BooleanField(label="Do not keep the stored credential", required=False)
    concurrency = forms.IntegerField(label="Calls at once", initial=_DEFAULTS["concurrency"])
    timeout_seconds = forms.FloatField(label="Timeout, in seconds", initial=_DEFAULTS["timeout_seconds"])

    def __init__(self, *args: Any, earlier: RemoteSettings | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._earlier = earlier
        if earlier and earlier.credential_id:
            self.fields[
                "token"
            ].help_text = (
                "Left empty, the stored credential is kept, provided that the scheme, host and port stay."
            )
        else:
            del self.fields["forget_token"]

    def clean(self) -> None:
        if self.errors.keys() & ServiceForm.base_fields.keys():
            return
        typed = {name: self.cleaned_data[name] for name in ServiceForm.base_fields if name != "forget_token"}
        try:
            with refusals_on(self):
                self.service = self._with_kept_credential(read_service(**typed))
        except CredentialGone as error:
            self.add_error("token", str(error))

    def ask_again_for_credential(self) -> None:
        """For a form that is drawn again, and would otherwise be saved without it."""
        if self.data.get("token") or "@" in self.data.get("url", ""):
            self.add_error("token", "Give the token or password again: it is never sent back to the browser.")

    def _with_kept_credential(self, service: Service) -> Service:
        if self.cleaned_data.get("forget_token") or not self._earlier:
            return service
        return service.following(self._earlier)


class RemotePolicyForm(ServiceForm):
    name = forms.CharField(max_length=MAX_LENGTH, help_text="What runs and the command line call it.")
    description = forms.CharField(required=False, max_length=MAX_DESCRIPTION)
    playbook = PlaybookField()

    field_order = ("name", "description")


class CredentialForm(forms.Form):
    """Once valid, it has an `authorization`."""

    authorization: str

    token = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Sent as a bearer token. For a service that takes a user and password, leave it empty.",
    )
    user = forms.CharField(required=False, widget=forms.TextInput({"autocomplete": "off"}))
    password = forms.CharField(
        required=False, strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def __init__(self, data: Any, url: str) -> None:
        super().__init__(data)
        self._url = url

    def clean(self) -> None:
        if self.errors:
            return
        with refusals_on(self):
            self.authorization = read_credential(self._url, **self.cleaned_data)
