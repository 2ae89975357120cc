"""Storing and reading how a run's calls to services went."""

from typing import Any

from policies.remote.call_log import CallLog
from simulations.runs.models import Run, ServiceCalls

PERCENTILES = (50, 90, 99)


def store_calls(run: Run, step: int, calls: dict[str, CallLog]) -> None:
    """It replaces what a failed attempt at the step left."""
    if calls:
        logs = {name: log.model_dump(mode="json") for name, log in calls.items()}
        ServiceCalls.objects.update_or_create(run=run, step=step, defaults={"logs": logs})


def calls_of(run: Run) -> dict[str, CallLog]:
    """By remote policy, over the shards that have ended."""
    total = {policy.name: CallLog() for policy in run.config.policies if not policy.is_local}
    if not total:
        return {}
    rows = run.service_calls.order_by("step").values_list("logs", flat=True)
    for logs in list(rows.filter(step=run.job.n_steps)) or rows.iterator():
        for name, log in logs.items():
            total[name].absorb(CallLog.model_validate(log))
    return total


def calls_document(run: Run) -> dict[str, Any]:
    """For the result file."""
    calls = calls_of(run)
    return {
        policy.name: {
            "url": policy.remote.url,
            "suffix": policy.remote.suffix,
            **calls[policy.name].model_dump(mode="json", include={"failures", "retries"}),
            **{
                action: {
                    "answers": latency.count,
                    **{f"p{p}_ms": latency.percentile_ms(p) for p in PERCENTILES},
                }
                for action, latency in calls[policy.name].latencies.items()
            },
        }
        for policy in run.config.policies
        if policy.remote
    }
