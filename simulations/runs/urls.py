from django.urls import include, path

from simulations.judges.views import agreement
from simulations.runs.comparing.views import compare
from simulations.runs.views import detail, download, keeping, listing, pinning, starting, what_if

app_name = "runs"
urlpatterns = [
    path("", listing.RunList.as_view(), name="list"),
    path("new/", starting.new, name="new"),
    path("compare/", compare, name="compare"),
    path("new/sizing/", starting.sizing, name="sizing"),
    path("example/", starting.example, name="example"),
    path("<uuid:pk>/", detail.detail, name="detail"),
    path("<uuid:pk>/provisional/", detail.provisional, name="provisional"),
    path("<uuid:pk>/again/", starting.again, name="again"),
    path("<uuid:pk>/pin/", pinning.pin, {"pinned": True}, name="pin"),
    path("<uuid:pk>/unpin/", pinning.pin, {"pinned": False}, name="unpin"),
    path("<uuid:pk>/what-if/", what_if.what_if, name="what_if"),
    path("<uuid:pk>/agreement/", agreement, name="agreement"),
    path("<uuid:pk>/notes/", keeping.notes, name="notes"),
    path("<uuid:pk>/delete/", keeping.delete, name="delete"),
    path("<uuid:pk>/report.html", download.report, name="report"),
    path("<uuid:pk>/result.json", download.result_file, name="download"),
    path("<uuid:pk>/", include("simulations.runs.digging.urls")),
]
