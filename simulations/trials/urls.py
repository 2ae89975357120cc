from django.urls import path

from simulations.trials import views

app_name = "trials"
urlpatterns = [
    path("", views.TrialList.as_view(), name="list"),
    path("new/", views.new, name="new"),
    path("<int:pk>/", views.detail, name="detail"),
    path("<int:pk>/share/", views.share, name="share"),
    path("<int:pk>/stop/", views.stop, name="stop"),
]
