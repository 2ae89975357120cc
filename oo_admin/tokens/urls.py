from django.urls import path

from oo_admin.tokens import views

app_name = "tokens"
urlpatterns = [
    path("", views.TokenList.as_view(), name="list"),
    path("new/", views.new, name="new"),
    path("<int:pk>/revoke/", views.revoke, name="revoke"),
]
