from django.urls import path

from simulations.scenarios.forms.personas import MixForm
from simulations.scenarios.forms.rewards import RewardsForm
from simulations.scenarios.forms.tasks import TasksForm
from simulations.scenarios.forms.whole import AboutForm
from simulations.scenarios.views import creating, editing, reading

app_name = "scenarios"
urlpatterns = [
    path("", reading.ScenarioList.as_view(), name="list"),
    path("new/", creating.new, name="new"),
    path("import/", creating.import_file, name="import"),
    path("<slug:key>/", reading.detail, name="detail"),
    path("<slug:key>/clone/", creating.clone, name="clone"),
    path("<slug:key>/export.<slug:extension>", reading.export, name="export"),
    path("<int:pk>/about/", editing.part, {"form_class": AboutForm}, name="about"),
    path("<int:pk>/mix/", editing.part, {"form_class": MixForm}, name="mix"),
    path("<int:pk>/tasks/", editing.part, {"form_class": TasksForm}, name="tasks"),
    path("<int:pk>/rewards/", editing.part, {"form_class": RewardsForm}, name="rewards"),
    path("<int:pk>/persona/", editing.persona, name="persona"),
    path("<int:pk>/persona/remove/", editing.remove, name="remove_persona"),
    path("<int:pk>/delete/", editing.delete, name="delete"),
]
