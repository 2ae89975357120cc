from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from policies.descriptions import changes, declared_features, settings_of
from policies.models import PolicyVersion
from policies.views import version_or_404
from simulations.nightly.plan import dependent_on
from simulations.overview.appearances import appearances
from simulations.runs.tables import listed_runs, runs_with
from simulations.training.selectors import training_of

RUNS_PER_PAGE = 10


@require_safe
def detail(request: HttpRequest, name: str) -> HttpResponse:
    version = version_or_404(name)
    family = PolicyVersion.objects.filter(family=version.family).order_by("-version")
    runs = runs_with(listed_runs().defer(None), version.name)
    page = Paginator(runs, RUNS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "version": version,
        "spec": version.spec,
        "settings": settings_of(version.spec),
        "features": declared_features(version.spec),
        "family": [
            (each, changes(each.parent.spec, each.spec) if each.parent else [])
            for each in family.select_related("parent", "created_by", "activation")
        ],
        "dependent_schedules": dependent_on(version.name),
        "trained_by": training_of(version),
        "page": page,
        "runs": [(run, appearances(run, version.spec)) for run in page],
    }
    return render(request, "overview/policy/detail.html", context)
