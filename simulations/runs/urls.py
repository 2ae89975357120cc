from django.urls import include, path

from simulations.runs.comparison.views import compare
from simulations.runs.model_judging.views import agreement
from simulations.runs.views import detail, download, manage, pins, run_list, start, storage, what_if

app_name = "runs"
urlpatterns = [
    path("", run_list.RunList.as_view(), name="list"),
    path("new/", start.new, name="new"),
    path("compare/", compare, name="compare"),
    path("storage/", storage.storage, name="storage"),
    path("new/sizing/", start.sizing, name="sizing"),
    path("example/", start.example, name="example"),
    path("<uuid:pk>/", detail.detail, name="detail"),
    path("<uuid:pk>/provisional/", detail.provisional, name="provisional"),
    path("<uuid:pk>/again/", start.again, name="again"),
    path("<uuid:pk>/pin/", pins.pin, {"pinned": True}, name="pin"),
    path("<uuid:pk>/unpin/", pins.pin, {"pinned": False}, name="unpin"),
    path("<uuid:pk>/what-if/", what_if.what_if, name="what_if"),
    path("<uuid:pk>/agreement/", agreement, name="agreement"),
    path("<uuid:pk>/notes/", manage.notes, name="notes"),
    path("<uuid:pk>/delete/", manage.delete, name="delete"),
    path("<uuid:pk>/report.html", download.report, name="report"),
    path("<uuid:pk>/result.json", download.result_file, name="download"),
    path("<uuid:pk>/", include("simulations.runs.explorer.urls")),
]
