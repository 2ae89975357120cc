from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.remote.conformance.probes import try_connection
from policies.remote.conformance.report import Finding, Grade
from policies.remote.conformance.services import start_check
from policies.remote.selectors import remote_or_404
from policies.remote.service import CredentialGone, Service


@requires("conformance.add_conformancecheck")
@require_POST
def start(request: HttpRequest, name: str) -> HttpResponse:
    version, _ = remote_or_404(name)
    return redirect(start_check(version, user_of(request)))


@requires("conformance.add_conformancecheck")
@require_POST
def connection(request: HttpRequest, name: str) -> HttpResponse:
    _, settings = remote_or_404(name)
    try:
        finding = try_connection(Service.of(settings))
    except CredentialGone as error:
        finding = Finding(grade=Grade.FAILED, text=str(error))
    return render(request, "remote/connection.html", {"finding": finding})
