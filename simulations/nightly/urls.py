from django.urls import include, path

from simulations.nightly import views

app_name = "nightly"
urlpatterns = [
    path("", views.schedules, name="list"),
    path("new/", views.new, name="new"),
    path("preview/", views.preview, name="preview"),
    path("<int:pk>/edit/", views.edit, name="edit"),
    path("<int:pk>/pause/", views.pause, name="pause"),
    path("<int:pk>/delete/", views.delete, name="delete"),
    path("<int:pk>/run/", views.run_now, name="run_now"),
    path("nights/<int:pk>/retry/", views.retry, name="retry"),
    path("", include("simulations.nightly.history.urls")),
]
