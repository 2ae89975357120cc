from django.contrib import admin
from django.urls import include, path

from oo_admin.api.root import api, reference, serve
from oo_admin.audit.views import AuditLog
from oo_admin.metrics.api import metrics

admin.autodiscover()

urlpatterns = [
    # First, since patterns are tried in turn.
    path("serve/", serve.urls),
    path("runs/", include("simulations.runs.urls")),
    path("runs/<uuid:pk>/", include("simulations.runs.file_judging.urls")),
    path("nightly/", include("simulations.nightly.urls")),
    path("sweeps/", include("simulations.sweeps.urls")),
    path("training/", include("simulations.training.urls")),
    path("tuning/", include("simulations.tuning.urls")),
    path("experiments/", include("simulations.experiments.urls")),
    path("evaluations/", include("simulations.rollouts.urls")),
    path("logs/", include("simulations.logs.urls")),
    path("scenarios/", include("simulations.scenarios.urls")),
    path("live/", include("simulations.live.urls")),
    path("trials/", include("simulations.trials.urls")),
    path("promotions/", include("simulations.promotion.urls")),
    path("policies/remote/", include("policies.remote.urls")),
    path("conformance/", include("policies.remote.conformance.urls")),
    path("", include("simulations.overview.urls")),
    path("alerts/", include("oo_admin.alerts.urls")),
    path("jobs/", include("oo_admin.jobs.urls")),
    path("", include("oo_admin.accounts.urls")),
    path("", include("oo_admin.health.urls")),
    path("audit/", AuditLog.as_view(), name="audit"),
    path("tokens/", include("oo_admin.tokens.urls")),
    path("api/docs/", reference, name="api_reference"),
    path("api/v1/", api.urls),
    path("serving/", include("policies.serving.urls")),
    path("serving/", include("simulations.privacy.urls")),
    path("", metrics.urls),
    path("admin/", admin.site.urls),
]
