"""A run against a service that takes 20 ms to answer, beside a client that makes one call at a time."""

import time
from collections.abc import Iterator

import httpx

from benchmarks.bench import Bench, oo_admin, simulate_arguments
from benchmarks.report import Row
from tests.harness.policy_service import PolicyService

_LATENCY_SECONDS = 0.02
_SERIAL_CALLS = 100
_TARGET = 20


def against_serial(bench: Bench) -> Iterator[Row]:
    home = bench.home
    with PolicyService(latency=_LATENCY_SECONDS) as service:
        arguments = simulate_arguments(bench.size(256), n_rounds=20)
        seconds = oo_admin(home, *arguments, f"--ml-url={service.url}").seconds
        calls = list(service.calls)
        sample = calls[:: max(len(calls) // _SERIAL_CALLS, 1)]
        with httpx.Client(base_url=service.url, trust_env=False) as client:
            began = time.perf_counter()
            for call in sample:
                client.post(call.path, json=call.body).raise_for_status()
            serial = len(sample) / (time.perf_counter() - began)
    ours = len(calls) / seconds
    figure = f"{ours / serial:.1f}× ({ours:,.0f} calls a second against {serial:.0f}), start-up included"
    yield Row(
        "remote policies at 20 ms, over a serial client", figure, f"{_TARGET}×", ours / serial >= _TARGET
    )
