"""The home page, to which each app adds its panels."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from oo_common.web import user_of
from simulations.runs.models import Run


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    is_newcomer = not Run.objects.filter(job__created_by=user_of(request)).exists()
    return render(request, "home.html", {"is_newcomer": is_newcomer})
