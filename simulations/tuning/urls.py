from django.urls import path

from simulations.tuning import views

app_name = "tuning"
urlpatterns = [
    path("", views.TuningList.as_view(), name="list"),
    path("new/", views.new, name="new"),
    path("<uuid:pk>/", views.detail, name="detail"),
    path("<uuid:pk>/progress/", views.progress, name="progress"),
    path("<uuid:pk>/result.json", views.download, name="download"),
    path("<uuid:pk>/adopt/", views.adopt, name="adopt"),
    path("<uuid:pk>/reject/", views.reject, name="reject"),
    path("<uuid:pk>/delete/", views.delete, name="delete"),
]
