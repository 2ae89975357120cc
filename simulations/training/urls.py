from django.urls import path

from simulations.training import views

app_name = "training"
urlpatterns = [
    path("", views.TrainingList.as_view(), name="list"),
    path("new/", views.new, name="new"),
    path("<uuid:pk>/", views.detail, name="detail"),
    path("<uuid:pk>/result.json", views.download, name="download"),
    path("<uuid:pk>/delete/", views.delete, name="delete"),
]
