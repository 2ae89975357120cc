"""The home page, to which each app adds its panels."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from oo_admin.jobs.models import ACTIVE, Job, Status
from oo_admin.pages.navigation import GUIDE
from oo_admin.pages.requests import user_of
from simulations.live.views import home_panels
from simulations.nightly.models import Night
from simulations.runs.models import Run


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    # Read before the panels are, so that a change between the two is not missed.
    state = _state_of_jobs()
    if request.GET.get("shown") == state:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    is_newcomer = not Run.objects.filter(job__created_by=user_of(request)).exists()
    context = {"is_newcomer": is_newcomer, "state": state, "guide": GUIDE}
    return render(request, "overview/home.html", context | home_panels())


def _state_of_jobs() -> str:
    """Changes when a job is started or retried, waits or ends, and when a night is closed."""
    latest = Job.objects.order_by("-created_at").values_list("pk", flat=True).first()
    open_nights = Night.objects.filter(closed_at=None).count()
    waiting = Job.objects.filter(status=Status.WAITING).count()
    return f"{latest}.{Job.objects.filter(status__in=ACTIVE).count()}.{waiting}.{open_nights}"
