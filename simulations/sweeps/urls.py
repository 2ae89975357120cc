from django.urls import path

from simulations.sweeps import views

app_name = "sweeps"
urlpatterns = [
    path("", views.SweepList.as_view(), name="list"),
    path("new/", views.new, name="new"),
    path("<uuid:pk>/", views.detail, name="detail"),
    path("<uuid:pk>/confirm/", views.confirm, name="confirm"),
    path("<uuid:pk>/settings.csv", views.settings_csv, name="csv"),
    path("<uuid:pk>/delete/", views.delete, name="delete"),
]
