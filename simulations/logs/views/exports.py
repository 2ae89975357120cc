"""Downloading served decisions from the decision log."""

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from oo_admin.errors import InvalidInput
from policies.serving.filters import DecisionFilters
from policies.serving.models import Decision
from simulations.logs.export.download import CONTENT_TYPES, export_response


@require_safe
def download(request: HttpRequest) -> HttpResponseBase:
    format = request.GET.get("format", "parquet")
    if format not in CONTENT_TYPES:
        raise Http404("There is no such format.")
    try:
        return export_response(DecisionFilters.applied(request.GET, Decision.objects.all()), format)
    except InvalidInput:
        # The list shows what is wrong with a filter.
        return redirect(reverse("serving:log", query=request.GET))
