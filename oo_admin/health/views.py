from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from oo_admin.alerts.selectors import failing
from oo_admin.health.report import CheckResult, run_checks
from oo_admin.health.workload import workload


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
    context = {
        "findings": findings,
        "problems": _problems(findings),
        **vars(workload()),
        "n_failing": failing().count(),
        "decision_days": settings.OO_DECISION_RETENTION_DAYS,
    }
    return render(request, "health/status.html", context)


def _problems(findings: list[CheckResult]) -> list[CheckResult]:
    return [finding for finding in findings if finding.state == "failing"]
