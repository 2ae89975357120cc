from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from oo_admin.alerts.selectors import failing
from oo_admin.health.report import CheckResult, run_checks
from oo_admin.jobs.models import ACTIVE, Job, Role, Status, Step
from oo_admin.jobs.presence import alive
from oo_admin.jobs.subjects import with_subjects

_JOBS_LISTED = 20
_FAILED_WITHIN = timedelta(days=7)


@login_not_required
@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    findings = run_checks()
    checks = {each.check.name: {"status": each.state, "summary": each.summary} for each in findings}
    if _problems(findings):
        return JsonResponse({"status": "failing", "checks": checks}, status=503)
    return JsonResponse({"status": "ok", "checks": checks})


@require_safe
@never_cache
def warning(request: HttpRequest) -> HttpResponse:
    """The home page fetches this after it loads, so a frozen broker cannot slow it."""
    return render(request, "health/warning.html", {"problems": _problems(run_checks())})


@require_safe
@never_cache
def status(request: HttpRequest) -> HttpResponse:
    findings = run_checks()
    running = Step.objects.filter(status=Status.RUNNING)
    busy = dict(running.values_list("worker", "job"))
    subjects = {job.pk: subject for job, subject in with_subjects(Job.objects.filter(pk__in=busy.values()))}
    active = Job.objects.filter(status__in=ACTIVE).order_by("created_at")
    failed = Job.objects.filter(status=Status.FAILED, finished_at__gte=Now() - _FAILED_WITHIN)
    context = {
        "findings": findings,
        "problems": _problems(findings),
        "workers": [
            (worker, subjects.get(busy[worker.name]) if worker.name in busy else None)
            for worker in alive(Role.WORKER).order_by("name")
        ],
        "active": with_subjects(active[:_JOBS_LISTED]),
        "n_active": active.count(),
        "failed": with_subjects(failed.order_by("-finished_at")[:_JOBS_LISTED]),
        "n_failed": failed.count(),
        "n_failing": failing().count(),
        "decision_days": settings.OO_DECISION_RETENTION_DAYS,
    }
    return render(request, "health/status.html", context)


def _problems(findings: list[CheckResult]) -> list[CheckResult]:
    return [finding for finding in findings if finding.state == "failing"]
