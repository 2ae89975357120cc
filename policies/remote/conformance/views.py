from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.requests import user_of
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.services import (
    delete_check,
    obstacle_to_deleting,
    start_check,
    try_stored_connection,
)
from policies.remote.selectors import remote_or_404


@requires("conformance.add_conformancecheck")
@require_POST
def start(request: HttpRequest, name: str) -> HttpResponse:
    version, _ = remote_or_404(name)
    return redirect(start_check(version, user_of(request)))


@requires("conformance.add_conformancecheck")
@require_POST
def connection(request: HttpRequest, name: str) -> HttpResponse:
    _, settings = remote_or_404(name)
    return render(request, "remote/connection.html", {"finding": try_stored_connection(settings)})


@requires("conformance.delete_conformancecheck")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    check = get_object_or_404(ConformanceCheck, pk=pk)
    return deletion_page(
        request,
        check,
        lambda _, user: delete_check(check, user),
        check.version.get_absolute_url(),
        "conformance/delete.html",
        obstacle_to_deleting(check),
    )
