from django.urls import path

from policies.serving.models import Decision, UserState
from simulations.privacy import views

app_name = "privacy"
urlpatterns = [
    path("users/erase/", views.find, name="find"),
    path("users/erase/confirmed/", views.erase, name="erase"),
    path("users/<int:pk>/erase/", views.confirm, {"model": UserState}, name="confirm_state"),
    path("log/<int:pk>/erase/", views.confirm, {"model": Decision}, name="confirm_decision"),
]
