"""The pages of trials."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from policies.serving.history import why_no_catch_up
from policies.serving.models import Trial
from policies.serving.selectors import running_trial
from simulations.trials import services
from simulations.trials.charts import difference_chart
from simulations.trials.forms import ShareForm, TrialForm
from simulations.trials.selectors import listed_trials, result_of, tally_of
from simulations.trials.sequence import compared_users
from simulations.trials.tables import TrialFilters, TrialTable


class TrialList(ListPage):
    queryset = listed_trials().select_related("tally")
    table_class = TrialTable
    filterset_class = TrialFilters
    title = "Trials"
    subtitle = "A challenger served to a share of users, beside the active policy."
    empty_title = "No trials yet"
    empty_text = "A maintainer can try a policy on some users before it is promoted for everyone."
    create_url = "trials:new"
    create_label = "New trial"
    create_permission = "serving.add_trial"


@requires("serving.add_trial")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = TrialForm(request.POST if request.method == "POST" else None, initial=request.GET.dict())
    if form.is_valid():
        with refusals_on(form):
            key = submission_key(request)
            return redirect(services.start_trial(user=user_of(request), key=key, **form.cleaned_data))
    return render(request, "trials/new.html", {"form": form, "running": running_trial()})


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    trial = get_object_or_404(listed_trials(), pk=pk)
    tally = tally_of(trial)
    sums, result = tally.sums, result_of(trial, tally)
    context = {
        "trial": trial,
        "result": result,
        "at_end": tally.at_end,
        "sums": sums,
        "running": trial.status == Trial.Status.RUNNING,
        "share": services.as_percent(trial.share),
        "shares": [(services.as_percent(cohort.share), cohort.since) for cohort in sums.cohorts],
        "can_widen": trial.share < services.MAX_SHARE,
        "chart": difference_chart(trial, result),
        "no_catch_up": why_no_catch_up(trial.challenger.spec),
        "arms": zip(
            (trial.control, trial.challenger),
            (sums.control, sums.challenger),
            compared_users(sums.cohorts),
            strict=True,
        ),
    }
    return render(request, "trials/detail.html", context)


@requires("serving.change_trial")
@require_http_methods(["GET", "HEAD", "POST"])
def share(request: HttpRequest, pk: int) -> HttpResponse:
    trial = get_object_or_404(listed_trials(), pk=pk)
    most = round(100 * services.MAX_SHARE)
    form = ShareForm(request.POST if request.method == "POST" else None, initial={"share": most})
    if form.is_valid():
        with refusals_on(form):
            services.raise_share(trial, form.cleaned_data["share"], user_of(request))
            return redirect(trial)
    context = {"trial": trial, "form": form, "share": services.as_percent(trial.share)}
    return render(request, "trials/share.html", context)


@requires("serving.change_trial")
@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    trial = get_object_or_404(Trial, pk=pk)
    if not services.stop_trial(trial, user_of(request)):
        messages.info(request, "This trial had already ended.")
    return redirect(trial)
