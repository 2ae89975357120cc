from django.urls import path

from policies import views as registry
from simulations.overview import policy_page
from simulations.runs.choices import feature_lists

app_name = "policies"

# The registry knows nothing of scenarios.
_FEATURES = {"feature_lists": feature_lists}

urlpatterns = [
    path("", registry.PolicyList.as_view(), name="list"),
    path("new/", registry.new, _FEATURES, name="new"),
    path("<str:name>/", policy_page.detail, name="detail"),
    path("<str:name>/new-version/", registry.new_version, _FEATURES, name="new_version"),
    path("<str:name>/export/", registry.export, name="export"),
    path("<str:name>/archive/", registry.archive, {"archived": True}, name="archive"),
    path("<str:name>/unarchive/", registry.archive, {"archived": False}, name="unarchive"),
]
