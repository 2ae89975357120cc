from typing import Any

import django_tables2
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from oo_admin.pages.lists import ListPage, SearchFilterSet, TimeColumn
from simulations.scenarios.distributions import feature_summary
from simulations.scenarios.download import scenario_download
from simulations.scenarios.files import MEDIA_TYPES
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.preview import MEASURES, responses, task_summaries
from simulations.scenarios.preview_cases import usual_in_words, value_text
from simulations.scenarios.selectors import offered_shipped
from simulations.scenarios.views.lookup import find


class ScenarioTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.TemplateColumn(template_name="scenarios/name_cell.html", verbose_name="Scenario")
    by = django_tables2.Column("Changed by", accessor="changed_by__username")
    changed_at = TimeColumn("Changed")


class ScenarioFilters(SearchFilterSet):
    search_fields = ("name", "description", "changed_by__username")


class ScenarioList(ListPage):
    template_name = "scenarios/list.html"
    queryset = StoredScenario.objects.select_related("changed_by").defer("definition").order_by("name")
    table_class = ScenarioTable
    filterset_class = ScenarioFilters
    title = "Scenarios"
    subtitle = "Who the simulated users are, which tasks they have, and what each reaction is worth."
    icon = "world"
    empty_title = "None of your own yet"
    empty_text = "A maintainer can clone a shipped scenario, import a file or start from scratch."
    create_url = "scenarios:new"
    create_label = "New scenario"
    create_permission = "scenarios.add_storedscenario"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(shipped=offered_shipped().values(), **kwargs)


@require_safe
def detail(request: HttpRequest, key: str) -> HttpResponse:
    scenario, stored = find(key)
    measures = {name: each for name, each in MEASURES.items() if name != "quit" or scenario.users_can_leave}
    measure = request.GET["show"] if request.GET.get("show") in measures else "done"
    personas = [
        {
            "persona": persona,
            "share": share,
            "first": responses(scenario, index, measure),
            "later": persona.later and responses(scenario, index, measure, later=True),
        }
        for index, (persona, share) in enumerate(zip(scenario.personas, scenario.shares, strict=True))
    ]
    attributes = [name for name, feature in scenario.features.items() if feature.of_task]
    context = {
        "key": stored.pk if stored else key,
        "scenario": scenario,
        "stored": stored,
        "may_edit": stored and request.user.has_perm("scenarios.change_storedscenario"),
        "measure": measure,
        "measures": measures,
        "personas": personas,
        "shares": zip(scenario.personas, scenario.shares, strict=True),
        "usual": usual_in_words(scenario),
        "features": [feature_summary(scenario, name) for name in scenario.features],
        "attributes": attributes,
        "actions": [
            (action.name, [value_text(action.features[name]) for name in attributes])
            for action in scenario.actions
        ],
        "summaries": task_summaries(scenario),
        "rewards": zip(scenario.rewards.labels, scenario.rewards.values.tolist(), strict=True),
    }
    return render(request, "scenarios/detail.html", context)


@require_safe
def export(request: HttpRequest, key: str, extension: str) -> HttpResponse:
    scenario, _ = find(key)
    if extension not in MEDIA_TYPES:
        raise Http404
    return scenario_download(scenario, extension)
