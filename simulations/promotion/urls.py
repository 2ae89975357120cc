from django.urls import path

from simulations.promotion import views

app_name = "promotion"
urlpatterns = [
    path("", views.History.as_view(), name="history"),
    path("new/", views.promote, name="new"),
    path("from/<uuid:run_id>/", views.promote, name="promote"),
    path("from-trial/<int:pk>/", views.promote, name="from_trial"),
    path("switch-run/", views.switch_run, name="switch_run"),
    path("register-for-trial/", views.register_for_trial, name="register_for_trial"),
    path("<int:pk>/", views.detail, name="detail"),
    path("<int:pk>/decision.md", views.download, name="download"),
    path("<int:pk>/roll-back/", views.roll_back, name="roll_back"),
]
