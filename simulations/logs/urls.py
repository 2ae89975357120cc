from django.urls import path

from simulations.logs.views import evaluations, exports, fits, imports, manage

app_name = "logs"
urlpatterns = [
    path("", manage.LogList.as_view(), name="list"),
    path("new/", imports.new, name="new"),
    path("new/<uuid:upload_id>/", imports.confirm, name="confirm"),
    path("new/serving/", imports.from_serving, name="from_serving"),
    path("<uuid:pk>/", manage.detail, name="detail"),
    path("<uuid:pk>/columns/", imports.correct, name="correct"),
    path("<uuid:pk>/delete/", manage.delete, name="delete"),
    path("<uuid:pk>/evaluate/", evaluations.new, name="evaluate"),
    path("<uuid:pk>/fit/", fits.new, name="new_fit"),
    path("evaluations/<uuid:pk>/", evaluations.detail, name="evaluation"),
    path("evaluations/<uuid:pk>/result.json", evaluations.download, name="evaluation_file"),
    path("evaluations/<uuid:pk>/delete/", evaluations.delete, name="delete_evaluation"),
    path("fits/<uuid:pk>/", fits.detail, name="fit"),
    path("fits/<uuid:pk>/delete/", fits.delete, name="delete_fit"),
    path("export/", exports.download, name="export"),
]
