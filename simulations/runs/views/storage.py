"""How much room the runs' events take. It reads a row for each shard, so no page polls it."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from simulations.runs.models import EventBatch
from simulations.runs.retention import storage_of


@require_safe
def storage(request: HttpRequest) -> HttpResponse:
    context = {
        "storage": storage_of(EventBatch.objects.all()),
        "pinned": storage_of(EventBatch.objects.filter(shard__run__pinned=True)),
        "retention_days": settings.OO_EVENT_RETENTION_DAYS,
    }
    return render(request, "runs/storage.html", context)
