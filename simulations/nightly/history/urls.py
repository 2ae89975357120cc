from django.urls import path

from simulations.nightly.history import views

urlpatterns = [
    path("<int:pk>/", views.detail, name="detail"),
    path("nights/<int:pk>/", views.night, name="night"),
]
