from django.contrib import admin
from django.urls import include, path

from oo_admin.audit.views import AuditLog
from oo_admin.home_page import home

admin.autodiscover()

urlpatterns = [
    path("", home, name="home"),
    path("runs/", include("simulations.runs.urls")),
    path("sweeps/", include("simulations.sweeps.urls")),
    path("jobs/", include("simulations.jobs.urls")),
    path("", include("oo_admin.accounts.urls")),
    path("", include("oo_admin.health.urls")),
    path("audit/", AuditLog.as_view(), name="audit"),
    path("admin/", admin.site.urls),
]
