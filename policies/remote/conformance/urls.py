from django.urls import path

from policies.remote.conformance import views

app_name = "conformance"
urlpatterns = [
    path("<str:name>/start/", views.start, name="start"),
    path("<str:name>/connection/", views.connection, name="connection"),
    path("<uuid:pk>/delete/", views.delete, name="delete"),
]
