from django.urls import include, path

from simulations.runs.comparing.views import compare
from simulations.runs.views import detail, download, listing, pinning, starting

app_name = "runs"
urlpatterns = [
    path("", listing.RunList.as_view(), name="list"),
    path("new/", starting.new, name="new"),
    path("compare/", compare, name="compare"),
    path("example/", starting.example, name="example"),
    path("<uuid:pk>/", detail.detail, name="detail"),
    path("<uuid:pk>/provisional/", detail.provisional, name="provisional"),
    path("<uuid:pk>/again/", starting.again, name="again"),
    path("<uuid:pk>/pin/", pinning.pin, {"pinned": True}, name="pin"),
    path("<uuid:pk>/unpin/", pinning.pin, {"pinned": False}, name="unpin"),
    path("<uuid:pk>/result.json", download.result_file, name="download"),
    path("<uuid:pk>/", include("simulations.runs.digging.urls")),
]
