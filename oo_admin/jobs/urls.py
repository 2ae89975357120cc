from django.urls import path

from oo_admin.jobs import views

app_name = "jobs"
urlpatterns = [
    path("<uuid:pk>/progress/", views.progress, name="progress"),
    path("<uuid:pk>/cancel/", views.cancel, name="cancel"),
    path("<uuid:pk>/retry/", views.retry, name="retry"),
]
