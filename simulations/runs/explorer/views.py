"""The tabs of a finished run that lead from its totals to its decisions, and their downloads."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import Status
from simulations.records.event_rows import USER_PREFIX
from simulations.runs.explorer.event_files import events_download
from simulations.runs.explorer.extremes import extremes
from simulations.runs.explorer.forms import EventsForm, StoryForm, UsersForm
from simulations.runs.explorer.learning import WEEKDAYS, learned_weights, reward_chart
from simulations.runs.explorer.search import EventFilter, find_events
from simulations.runs.explorer.story import Story, moment_values, task_values
from simulations.runs.explorer.table_files import TABLES, table_download
from simulations.runs.model_judging.storage import Reasons
from simulations.runs.models import Run
from simulations.runs.selectors import EventsGone, events_of_shard, tally_of
from simulations.runs.views.detail import frame_context, run_or_404

ROUNDS_A_PAGE = 25

View = Callable[..., HttpResponseBase]


def _of_finished_run(view: View) -> View:
    """Gives the view the run in place of its id."""

    @require_safe
    @wraps(view)
    def checked(request: HttpRequest, pk: UUID, **arguments: Any) -> HttpResponseBase:
        run = run_or_404(pk)
        if run.job.status != Status.DONE:
            messages.info(request, "This run has not finished, so there is nothing to look into yet.")
            return redirect(run)
        return view(request, run, **arguments)

    return checked


def _tab(request: HttpRequest, run: Run, name: str, context: dict[str, Any]) -> HttpResponseBase:
    return render(request, f"runs/explorer/{name}.html", frame_context(run) | context)


def _whole_number(request: HttpRequest, name: str) -> int | None:
    """Like a page's number, one that makes no sense counts as none."""
    try:
        return int(request.GET[name])
    except (KeyError, ValueError):
        return None


@_of_finished_run
def events(request: HttpRequest, run: Run) -> HttpResponseBase:
    form = EventsForm(run.config, request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        context["event_filters"] = urlencode({name: text for name, text in form.cleaned_data.items() if text})
        after, before = _whole_number(request, "after"), _whole_number(request, "before")
        with suppress(EventsGone):
            found = find_events(run, form.wanted, after=after, before=before)
            rows = found.rows.to_pylist()
            shown = [int(row["user_id"].removeprefix(USER_PREFIX)) for row in rows]
            reasons = Reasons(run, shown)
            for row, user in zip(rows, shown, strict=True):
                row["series"] = run.config.policy_names.index(row["policy"])
                row["reason"] = reasons.of(user, row["round"], row["series"])
                values = row.get("features", {})
                row["of_tip"] = task_values(run.config.scenario, values)
                row["of_moment"] = moment_values(run.config.scenario, values)
                row["weekday"] = WEEKDAYS[row["day_of_week"]]
                row["dwell_seconds"] = None if row["dwell_ms"] is None else row["dwell_ms"] / 1000
            context |= {"found": found, "rows": rows, "backwards": before is not None}
    return _tab(request, run, "events", context)


@_of_finished_run
def users(request: HttpRequest, run: Run) -> HttpResponseBase:
    form = UsersForm(run.config, request.GET, run.stored_result.result.verdict.subject)
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and form.challenger:
        context["extremes"] = extremes(run, form.challenger, form.persona)
    return _tab(request, run, "users", context)


@_of_finished_run
def story(request: HttpRequest, run: Run, user_id: str) -> HttpResponseBase:
    try:
        user = EventFilter.parse(run.config, {"user": user_id}).user
    except InvalidInput:
        user = None
    if user is None:
        raise Http404("This run has no such user.")
    form = StoryForm(run.config, request.GET, run.stored_result.result.verdict.subject)
    context: dict[str, Any] = {"form": form, "user_id": user_id}
    if form.is_valid():
        shard, place = divmod(user, run.users_per_shard)
        with suppress(EventsGone):
            reason = partial(Reasons(run, [user]).of, user)
            told = Story(run.config, events_of_shard(run, shard), place, form.challenger, reason)
            numbers: Sequence[int] = (
                told.lost_rounds if form.cleaned_data.get("lost") else range(told.n_rounds)
            )
            marked = _whole_number(request, "round")
            start = bisect_left(numbers, marked or 0) // ROUNDS_A_PAGE + 1
            page = Paginator(numbers, ROUNDS_A_PAGE).get_page(request.GET.get("page", start))
            context |= {"story": told, "page": page, "rounds": [*map(told.round, page)], "marked": marked}
    return _tab(request, run, "story", context)


@_of_finished_run
def learning(request: HttpRequest, run: Run) -> HttpResponseBase:
    tally, result = tally_of(run), run.stored_result.result
    context = {
        "learned": learned_weights(run.config, tally),
        "by_hour": reward_chart("hour", run.config, tally, result),
        "by_weekday": reward_chart("weekday", run.config, tally, result),
    }
    return _tab(request, run, "learning", context)


@_of_finished_run
def event_file(request: HttpRequest, run: Run, extension: str) -> HttpResponseBase:
    form = EventsForm(run.config, request.GET)
    # Once streaming has begun, a failure could only cut the file short. The explorer says what is wrong.
    if run.events_pruned_at or not form.is_valid():
        return redirect(reverse("runs:events", args=[run.pk], query=request.GET))
    return events_download(run, form.wanted, extension)


@_of_finished_run
def table_file(request: HttpRequest, run: Run, name: str) -> HttpResponseBase:
    if name not in TABLES:
        raise Http404("A run has no such table.")
    return table_download(run, name)
