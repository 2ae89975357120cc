from django.urls import path

from simulations.logs.views import evaluations, fits, importing, keeping

app_name = "logs"
urlpatterns = [
    path("", keeping.LogList.as_view(), name="list"),
    path("new/", importing.new, name="new"),
    path("new/<uuid:upload_id>/", importing.confirm, name="confirm"),
    path("new/serving/", importing.from_serving, name="from_serving"),
    path("<uuid:pk>/", keeping.detail, name="detail"),
    path("<uuid:pk>/columns/", importing.correct, name="correct"),
    path("<uuid:pk>/delete/", keeping.delete, name="delete"),
    path("<uuid:pk>/evaluate/", evaluations.new, name="evaluate"),
    path("<uuid:pk>/fit/", fits.new, name="new_fit"),
    path("evaluations/<uuid:pk>/", evaluations.detail, name="evaluation"),
    path("evaluations/<uuid:pk>/result.json", evaluations.download, name="evaluation_file"),
    path("fits/<uuid:pk>/", fits.detail, name="fit"),
]
