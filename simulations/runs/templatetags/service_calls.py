"""`{% load service_calls %}`: how a run's calls to services went."""

from dataclasses import dataclass
from typing import Any

from django import template

from policies.algorithms.catalog import PolicySpec
from policies.remote.call_log import CallFault, CallLog, FailedExchange
from simulations.runs.models import Run
from simulations.runs.service_calls import PERCENTILES, calls_of

register = template.Library()


@dataclass(frozen=True)
class ServiceRow:
    series: int
    policy: PolicySpec
    log: CallLog

    @property
    def latencies(self) -> list[tuple[str, int, list[float | None]]]:
        return [
            (action, latency.count, [latency.percentile_ms(percent) for percent in PERCENTILES])
            for action, latency in self.log.latencies.items()
        ]

    @property
    def n_failures(self) -> int:
        return self.log.failures.total()

    @property
    def failures(self) -> list[tuple[CallFault, int, list[FailedExchange]]]:
        return [(kind, n, self.log.samples.get(kind, [])) for kind, n in self.log.failures.most_common()]


@register.inclusion_tag("runs/sections/services.html")
def service_calls(run: Run) -> dict[str, Any]:
    calls = calls_of(run)
    rows = [
        ServiceRow(series, policy, calls[policy.name])
        for series, policy in enumerate(run.config.policies)
        if calls.get(policy.name, CallLog()) != CallLog()
    ]
    return {"run": run, "rows": rows, "percentiles": PERCENTILES}
