"""The experiments' forest on known effects with three arms: single fits, and whole adaptive experiments."""

import json
import os
import sys
from collections.abc import Iterator
from statistics import mean, median
from typing import Any

from benchmarks.bench import Bench
from benchmarks.processes import Finished, measure
from benchmarks.report import Row


def single_fits(bench: Bench) -> Iterator[Row]:
    n_visitors, n_seeds = bench.size(5_000), len(bench.repeats(10))
    fits, _ = _study("fits", n_visitors, n_seeds)
    ratios = [rmse / constant for rmse, constant in zip(fits["rmse"], fits["constant_rmse"], strict=True)]
    yield Row(
        f"{n_visitors:,} uniform visitors, {n_seeds} seeds: RMSE over the best constant effect's",
        f"{mean(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), "
        f"{mean(fits['rmse']):.3f} against {mean(fits['constant_rmse']):.3f}",
        "under 0.4",
        mean(ratios) < 0.4,
    )
    seconds = fits["seconds"]
    yield Row(
        "CPU time of those fits",
        f"median {median(seconds):.1f} s, longest {max(seconds):.1f} s",
        "under 10 s",
        max(seconds) < 10,
    )
    yield Row("their uncorrected 90% intervals cover", _shares(fits["coverage"]))

    n_visitors = bench.size(50_000)
    fit, process = _study("fits", n_visitors, 1)
    yield Row(
        f"one fit of {n_visitors:,} visitors",
        f"{fit['seconds'][0]:.0f} CPU s, {process.peak_mb:.0f} MB, RMSE {fit['rmse'][0]:.3f}, "
        f"uncorrected 90% intervals cover {fit['coverage'][0]:.0%}",
        "under 60 s and 1.5 GB",
        fit["seconds"][0] < 60 and process.peak_mb < 1_500,
    )


def calibrated_experiments(bench: Bench) -> Iterator[Row]:
    return _calibrated("adaptive", bench, bench.size(100), bench.size(50))


def calibrated_simulations(bench: Bench) -> Iterator[Row]:
    return _calibrated("simulated", bench, bench.size(40), bench.size(40))


def _calibrated(name: str, bench: Bench, n_calibrating: int, n_fresh: int) -> Iterator[Row]:
    study, _ = _study(name, _round_size(bench), n_calibrating, n_fresh)
    yield Row(
        f"intervals calibrated to 90% on {n_calibrating} experiments cover, in {n_fresh} fresh ones",
        _shares(study["coverage"]),
        "87% to 95%",
        0.87 <= mean(study["coverage"]) <= 0.95,
    )
    uncorrected = study["uncorrected"]
    yield Row("the same, uncorrected", f"{uncorrected:.1%}", "at least 85%", uncorrected >= 0.85)
    yield Row("the nominal level that the calibration chose", f"{study['nominal']:.1%}")
    gains = study["gain"]
    yield Row(
        "the final allocation's outcome per visitor, less uniform's",
        f"{mean(gains):+.3f} ({min(gains):+.3f} to {max(gains):+.3f})",
        "above 0",
        mean(gains) > 0,
    )
    yield Row("fresh experiments that graduate something", f"{study['graduated']} of {n_fresh}")


def false_graduations(bench: Bench) -> Iterator[Row]:
    n_experiments = bench.size(100)
    study, _ = _study("no_effect", _round_size(bench), n_experiments)
    yield Row(
        "experiments with no true effect that graduate something",
        f"{study['graduated']} of {n_experiments}",
        "at most 9 of 100",
        study["graduated"] <= 0.09 * n_experiments,
    )


def _round_size(bench: Bench) -> int:
    return 200 if bench.quick else 1_000


def _shares(shares: list[float]) -> str:
    return f"{mean(shares):.1%} ({min(shares):.0%} to {max(shares):.0%})"


def _study(name: str, *sizes: int) -> tuple[dict[str, Any], Finished]:
    env = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    process = measure([sys.executable, "-m", "benchmarks.planted", name, *map(str, sizes)], env)
    return json.loads(process.output), process
