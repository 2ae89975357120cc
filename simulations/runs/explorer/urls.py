"""Under a run's own address, and in the namespace `runs`."""

from django.urls import path

from simulations.runs.explorer import views

urlpatterns = [
    path("events/", views.events, name="events"),
    path("events.csv", views.event_file, {"extension": "csv"}, name="events_csv"),
    path("events.parquet", views.event_file, {"extension": "parquet"}, name="events_parquet"),
    path("users/", views.users, name="users"),
    path("users/<str:user_id>/", views.story, name="story"),
    path("learning/", views.learning, name="learning"),
    path("tables/<slug:name>.csv", views.table_file, name="table"),
]
