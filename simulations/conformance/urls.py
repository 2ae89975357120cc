from django.urls import path

from simulations.conformance import views

app_name = "conformance"
urlpatterns = [
    path("<str:name>/start/", views.start, name="start"),
    path("<str:name>/connection/", views.connection, name="connection"),
]
