from django.urls import path

from simulations.rollouts import views

app_name = "rollouts"
urlpatterns = [
    path("", views.EvaluationList.as_view(), name="list"),
    path("new/", views.new, name="new"),
    path("<uuid:pk>/", views.detail, name="detail"),
    path("<uuid:pk>/retry/", views.retry, name="retry"),
    path("<uuid:pk>/seeds/<int:seed>/", views.episode, name="episode"),
    path("<uuid:pk>/delete/", views.delete, name="delete"),
]
