from django.urls import path

from simulations.live import views

app_name = "live"

urlpatterns = [
    path("", views.overview, name="overview"),
    path("panels/", views.panels, name="panels"),
    path("alert/", views.silence_alert, name="alert"),
]
