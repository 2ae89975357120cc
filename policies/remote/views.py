from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.requests import user_of
from policies.algorithms.catalog import RemoteSettings
from policies.models import PolicyVersion
from policies.remote.conformance.probes import try_connection
from policies.remote.credentials import enter_again, unreadable_credential
from policies.remote.forms import CredentialForm, RemotePolicyForm, ServiceForm
from policies.remote.selectors import remote_or_404
from policies.remote.services import register_remote
from policies.selectors import free_name


@requires("policies.add_policyversion")
@sensitive_post_parameters("url", "token")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest, name: str | None = None) -> HttpResponse:
    """With a `name`, a new version of that policy."""
    parent, earlier = remote_or_404(name) if name else (None, None)
    if request.method != "POST":
        form = RemotePolicyForm(earlier=earlier, initial=_like(parent, earlier) if parent and earlier else {})
    elif "test" in request.POST:
        return _test(request, ServiceForm(request.POST, earlier=earlier))
    else:
        form = RemotePolicyForm(request.POST, earlier=earlier)
        with refusals_on(form):
            if form.is_valid():
                typed = {field: form.cleaned_data[field] for field in ("name", "description", "playbook")}
                return redirect(register_remote(form.service, parent, user_of(request), **typed))
        form.ask_again_for_credential()
    return render(request, "remote/new.html", {"form": form, "parent": parent})


@requires("policies.change_policyversion")
@sensitive_post_parameters("token", "user", "password")
@require_http_methods(["GET", "HEAD", "POST"])
def credential(request: HttpRequest, name: str) -> HttpResponse:
    version, settings = remote_or_404(name)
    if not (lost := unreadable_credential(version)):
        messages.info(request, f"{version.name} has no credential that needs to be entered again.")
        return redirect(version)
    form = CredentialForm(request.POST if request.method == "POST" else None, settings.url)
    if form.is_valid():
        with refusals_on(form):
            enter_again(version, lost, form.authorization, user_of(request))
            messages.success(request, "The credential was saved. Retry any job that failed for want of it.")
            return redirect(version)
    return render(request, "remote/credential.html", {"form": form, "version": version})


def _like(parent: PolicyVersion, settings: RemoteSettings) -> dict[str, Any]:
    carried = {"description": parent.spec.description, "playbook": parent.spec.playbook}
    return {"name": free_name(parent.name), **carried, **settings.model_dump()}


def _test(request: HttpRequest, form: ServiceForm) -> HttpResponse:
    context = {"finding": try_connection(form.service)} if form.is_valid() else {"form": form}
    return render(request, "remote/connection.html", context)
