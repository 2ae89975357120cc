"""Every metric, in Prometheus's text format."""

import os
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.http import HttpResponse
from django.utils.module_loading import import_string
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from oo_admin.metrics.families import Metric
from oo_admin.metrics.folder import VARIABLE
from oo_admin.metrics.middleware import REQUESTS, SECONDS


class _Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        if folder := os.environ.get(VARIABLE):
            # The files of processes that have ended are read too, so no count goes down.
            # The collector itself would refuse a folder that a cleaner has removed.
            files = [str(each) for each in Path(folder).glob("*.db")]
            yield from MultiProcessCollector.merge(files)  # type: ignore[no-untyped-call]
        else:
            yield from (*REQUESTS.collect(), *SECONDS.collect())
        for collector in settings.OO_METRICS:
            yield from import_string(collector)()


def exposition() -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    return HttpResponse(generate_latest(_Everything()), CONTENT_TYPE_PLAIN_0_0_4, headers=headers)
