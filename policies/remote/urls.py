from django.urls import path

from policies.remote import views

app_name = "remote"
urlpatterns = [
    path("new/", views.new, name="new"),
    path("<str:name>/new-version/", views.new, name="new_version"),
    path("<str:name>/credential/", views.credential, name="credential"),
]
