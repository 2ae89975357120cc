from django.urls import path

from oo_admin.alerts import views

app_name = "alerts"
urlpatterns = [
    path("", views.overview, name="list"),
    path("recipients/new/", views.new, name="new"),
    path("recipients/<int:pk>/url/", views.url, name="url"),
    path("recipients/<int:pk>/remove/", views.remove, name="remove"),
    path("recipients/<int:pk>/test/", views.test, name="test"),
    path("deliveries/<int:pk>/retry/", views.retry, name="retry"),
]
