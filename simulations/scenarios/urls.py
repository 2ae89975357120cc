from django.urls import path

from simulations.scenarios.forms.backlog import BacklogForm
from simulations.scenarios.forms.personas import MixForm
from simulations.scenarios.forms.rewards import RewardsForm
from simulations.scenarios.forms.tasks import TasksForm
from simulations.scenarios.forms.whole import AboutForm
from simulations.scenarios.views import browse, create, edit, removal

app_name = "scenarios"
urlpatterns = [
    path("", browse.ScenarioList.as_view(), name="list"),
    path("new/", create.new, name="new"),
    path("import/", create.import_file, name="import"),
    path("<slug:key>/", browse.detail, name="detail"),
    path("<slug:key>/clone/", create.clone, name="clone"),
    path("<slug:key>/export.<slug:extension>", browse.export, name="export"),
    path("<int:pk>/about/", edit.part, {"form_class": AboutForm}, name="about"),
    path("<int:pk>/mix/", edit.part, {"form_class": MixForm}, name="mix"),
    path("<int:pk>/tasks/", edit.of_tasks, {"form_class": TasksForm}, name="tasks"),
    path("<int:pk>/backlog/", edit.of_tasks, {"form_class": BacklogForm}, name="backlog"),
    path("<int:pk>/rewards/", edit.part, {"form_class": RewardsForm}, name="rewards"),
    path("<int:pk>/persona/", edit.persona, name="persona"),
    path("<int:pk>/persona/remove/", removal.persona, name="remove_persona"),
    path("<int:pk>/feature/", edit.feature, name="feature"),
    path("<int:pk>/feature/remove/", removal.feature, name="remove_feature"),
    path("<int:pk>/distribution/", edit.distribution, name="distribution"),
    path("<int:pk>/action/", edit.action, name="action"),
    path("<int:pk>/action/remove/", removal.action, name="remove_action"),
    path("<int:pk>/delete/", removal.delete, name="delete"),
]
