from django.contrib import admin
from django.urls import include, path

from oo_admin.home_page import home

urlpatterns = [
    path("", home, name="home"),
    path("runs/", include("simulations.runs.urls")),
    path("jobs/", include("simulations.jobs.urls")),
    path("", include("oo_admin.accounts.urls")),
    path("admin/", admin.site.urls),
]
