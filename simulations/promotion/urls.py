from django.urls import path

from simulations.promotion import views

app_name = "promotion"
urlpatterns = [
    path("", views.History.as_view(), name="history"),
    path("from/<uuid:pk>/", views.promote, name="promote"),
    path("<int:pk>/", views.detail, name="detail"),
    path("<int:pk>/decision.md", views.download, name="download"),
    path("<int:pk>/roll-back/", views.roll_back, name="roll_back"),
]
