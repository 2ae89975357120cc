from django.urls import path

from simulations.runs.file_judging import views

app_name = "file_judging"
urlpatterns = [
    path("requests.json", views.download, name="requests"),
    path("responses/", views.upload, name="responses"),
]
