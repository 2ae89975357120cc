from django.urls import path

from policies.serving import views

app_name = "serving"
urlpatterns = [
    path("users/", views.UserList.as_view(), name="users"),
    path("users/<int:pk>/", views.user, name="user"),
    path("users/<int:pk>/reset/", views.reset, name="reset"),
    path("log/", views.DecisionList.as_view(), name="log"),
    path("log/<int:pk>/", views.decision, name="decision"),
]
