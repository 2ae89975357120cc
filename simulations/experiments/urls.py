from django.urls import path

from simulations.experiments.views import calibrations, detail, files, manage, rounds

app_name = "experiments"
urlpatterns = [
    path("", manage.ExperimentList.as_view(), name="list"),
    path("new/", manage.new, name="new"),
    path("<uuid:pk>/", detail.detail, name="detail"),
    path("<uuid:pk>/rounds/<int:number>/", detail.detail, name="round"),
    path("<uuid:pk>/rounds/<int:number>/watch/", detail.watch, name="watch"),
    path("<uuid:pk>/rounds/<int:number>/advance/", rounds.advance, name="advance"),
    path("<uuid:pk>/rounds/<int:number>/cells/", rounds.cells, name="cells"),
    path("<uuid:pk>/rounds/<int:number>/cap/", rounds.cap, name="cap"),
    path("<uuid:pk>/rounds/<int:number>/calibration/", rounds.calibration, name="choose_calibration"),
    path("<uuid:pk>/rounds/<int:number>/plan.json", files.plan, name="plan"),
    path("<uuid:pk>/rounds/<int:number>/assignments/", files.assignments, name="assignments"),
    path("<uuid:pk>/rounds/<int:number>/results/", files.results, name="results"),
    path("<uuid:pk>/rounds/<int:number>/results/<uuid:upload_id>/", files.preview, name="preview"),
    path("<uuid:pk>/calibrate/", calibrations.new, name="calibrate"),
    path("<uuid:pk>/delete/", manage.delete, name="delete"),
    path("calibrations/", calibrations.CalibrationList.as_view(), name="calibrations"),
    path("calibrations/new/", calibrations.new, name="new_calibration"),
    path("calibrations/<uuid:pk>/", calibrations.detail, name="calibration"),
    path("calibrations/<uuid:pk>/delete/", calibrations.delete, name="delete_calibration"),
    path("calibrations/<uuid:pk>/map.json", calibrations.download, name="calibration_map"),
]
