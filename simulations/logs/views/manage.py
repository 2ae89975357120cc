"""Listing, showing and deleting logs."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.lists import ListPage
from simulations.logs.importer.mapping import ROLES
from simulations.logs.models import StoredLog
from simulations.logs.services import delete_log, is_in_use
from simulations.logs.tables import LogFilters, LogTable


class LogList(ListPage):
    queryset = StoredLog.objects.select_related("job__created_by").order_by("-job__created_at", "-pk")
    table_class = LogTable
    filterset_class = LogFilters
    title = "Real logs"
    subtitle = "What people really did: check a policy against it, or fit a scenario to it."
    icon = "upload"
    empty_title = "No logs yet"
    empty_text = "Import logged decisions from a file, or take those that this console has served."
    create_url = "logs:new"
    create_label = "Import a log"
    create_permission = "logs.add_storedlog"


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    log = get_object_or_404(StoredLog.objects.select_related("job__created_by"), pk=pk)
    evaluations = log.evaluations.select_related("job").order_by("-job__created_at", "-pk")
    roles = log.mapping.roles if log.mapping else {}
    context = {
        "log": log,
        "contents": log.contents,
        "columns": [(ROLES[role].label, header) for role, header in roles.items()],
        "evaluations": Paginator(evaluations, ListPage.per_page).get_page(request.GET.get("page")),
        "fits": log.fits.select_related("job", "scenario").order_by("-job__created_at"),
    }
    return render(request, "logs/detail.html", context)


@requires("logs.delete_storedlog")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    log = get_object_or_404(StoredLog, pk=pk)
    obstacle = "Its import, an evaluation or a fit is under way. Cancel that first." if is_in_use(log) else ""
    return deletion_page(request, log, delete_log, "logs:list", "logs/delete.html", obstacle)
