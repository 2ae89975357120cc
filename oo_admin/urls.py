from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("oo_admin.accounts.urls")),
    path("admin/", admin.site.urls),
]
