from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.errors import InvalidInput
from oo_admin.files import as_json
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import user_of
from oo_admin.pages.spreadsheets import attachment
from policies import services
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.policy_file import policy_document, why_not_exportable
from policies.forms import PolicyForm, setting_values
from policies.models import PolicyVersion
from policies.selectors import free_name, version_named, why_no_new_version
from policies.tables import PolicyFilters, PolicyTable
from policies.terms_field import FeatureLists


class PolicyList(ListPage):
    template_name = "policies/list.html"
    queryset = PolicyVersion.objects.select_related("created_by", "activation").order_by(
        F("activation").asc(nulls_last=True), "-pk"
    )
    table_class = PolicyTable
    filterset_class = PolicyFilters
    title = "Policies"
    subtitle = "A name always means the same settings. A change makes a new version."
    create_url = "policies:new"
    create_label = "New policy"
    create_permission = "policies.add_policyversion"


def version_or_404(name: str) -> PolicyVersion:
    if version := version_named(name):
        return version
    raise Http404("There is no such policy.")


@requires("policies.add_policyversion")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest, feature_lists: FeatureLists) -> HttpResponse:
    return _form_page(request, services.register, {}, feature_lists, parent=None)


@requires("policies.add_policyversion")
@require_http_methods(["GET", "HEAD", "POST"])
def new_version(request: HttpRequest, name: str, feature_lists: FeatureLists) -> HttpResponse:
    parent = version_or_404(name)
    spec = parent.spec
    if problem := why_no_new_version(spec):
        messages.error(request, problem)
        return redirect(parent)
    carried = {"name": free_name(name), "description": spec.description, "playbook": spec.lines}
    initial = setting_values(spec) | carried | {"terms": spec.terms}
    return _form_page(request, partial(services.new_version, parent), initial, feature_lists, parent)


@requires("policies.change_policyversion")
@require_POST
def archive(request: HttpRequest, name: str, archived: bool) -> HttpResponse:
    version = version_or_404(name)
    try:
        services.set_archived(version, archived, user_of(request))
    except InvalidInput as refusal:
        messages.error(request, str(refusal))
    return redirect(version)


@require_safe
def export(request: HttpRequest, name: str) -> StreamingHttpResponse:
    spec = version_or_404(name).spec
    if problem := why_not_exportable(spec):
        raise Http404(problem)
    return attachment([as_json(policy_document(spec))], spec.name, "json", "application/json")


def _form_page(
    request: HttpRequest,
    save: Callable[[PolicySpec, User], PolicyVersion],
    initial: dict[str, Any],
    feature_lists: FeatureLists,
    parent: PolicyVersion | None,
) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = PolicyForm(data, initial | request.GET.dict(), feature_lists(), parent.spec if parent else None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(save(form.spec(), user_of(request)))
    return render(request, "policies/form.html", {"form": form, "parent": parent})
