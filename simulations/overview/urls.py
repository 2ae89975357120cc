from django.urls import include, path

from simulations.overview.home import home

urlpatterns = [
    path("", home, name="home"),
    path("policies/", include("simulations.overview.policy_urls")),
]
