import calendar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.pages.access import requires
from oo_admin.pages.long_lists import LongListPage
from oo_admin.pages.requests import user_of
from policies.serving import logged, one_user
from policies.serving.filters import DecisionFilters, UserFilters
from policies.serving.memory import Memory
from policies.serving.models import Decision, Note, UserState
from policies.serving.selectors import weights_of
from policies.serving.services import also_reset, reset_user
from policies.serving.tables import DecisionTable, UserTable

RECENT_DECISIONS = 20
_HEADINGS = {"priority": "Priority", "task_age_days": "Age, days", "is_overdue": "Overdue"}


class UserList(LongListPage):
    template_name = "serving/list.html"
    queryset = UserState.objects.select_related("policy").defer("arrays")
    table_class = UserTable
    filterset_class = UserFilters
    time_column = "updated_at"
    title = "Served users"
    subtitle = "What each policy has learned from the rewards sent to /serve."
    icon = "users"
    empty_title = "No user has been rewarded yet"
    empty_text = "A user appears here with their first reward. Each policy’s page has the URL to send it to."


class DecisionList(LongListPage):
    template_name = "serving/log.html"
    queryset = Decision.objects.select_related("policy", "fallback_for")
    table_class = DecisionTable
    filterset_class = DecisionFilters
    time_column = "created_at"
    title = "Decision log"
    subtitle = "Every decision made under /serve, with its reward."
    icon = "database"
    empty_title = "Nothing has been served yet"
    empty_text = "Ask a policy for a score, and its decision appears here. Each policy’s page has the URL."


@require_safe
def user(request: HttpRequest, pk: int) -> HttpResponse:
    state = get_object_or_404(UserState, pk=pk)
    recent = state.policy.decisions.filter(user_id=state.user_id).order_by("-pk")[:RECENT_DECISIONS]
    table = DecisionTable(
        list(recent),
        template_name="lists/table.html",
        default="–",
        orderable=False,
        exclude=("policy", "user_id"),
    )
    context = {
        "state": state,
        "weights": weights_of(state),
        "kinds": one_user.kinds_resembled(state.policy.spec, bytes(state.arrays)),
        "table": table,
    }
    return render(request, "serving/user.html", context)


@requires("serving.change_userstate")
@require_http_methods(["GET", "HEAD", "POST"])
def reset(request: HttpRequest, pk: int) -> HttpResponse:
    state = get_object_or_404(UserState, pk=pk)
    others = also_reset(state)
    if request.method != "POST":
        return render(request, "serving/reset.html", {"state": state, "others": others})
    reset_user(state, user_of(request))
    also = f" They were reset under {', '.join(others)} too." if others else ""
    messages.success(request, f"{state.policy} now treats this user as new.{also}")
    return redirect(state)


def _default_ones_first(name: str) -> tuple[int, str]:
    return [*_HEADINGS, name].index(name), name


@require_safe
def decision(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Decision, pk=pk)
    inputs = logged.inputs_of(found)
    times_shown = Memory(**found.memory).times_shown if found.memory else {}
    names = sorted({name for task in inputs.tasks.values() for name in task}, key=_default_ones_first)
    context = {
        "decision": found,
        "headings": [_HEADINGS.get(name, name) for name in names],
        "candidates": [
            (tip_id, [task.get(name) for name in names], times_shown.get(tip_id, 0))
            for tip_id, task in inputs.tasks.items()
        ],
        "notes": [(Note(kind).label, features) for kind, features in (found.notes or {}).items()],
        "weekday": None if found.weekday is None else calendar.day_name[found.weekday],
        "state": found.policy.user_states.filter(user_id=found.user_id).first(),
    }
    return render(request, "serving/decision.html", context)
