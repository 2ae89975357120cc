from django.urls import path

from oo_admin.health import views

app_name = "health"
urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("status/", views.status, name="status"),
    path("status/warning/", views.warning, name="warning"),
]
