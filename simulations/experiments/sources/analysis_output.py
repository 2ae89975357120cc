"""An analysis as its result file holds it, and as the terminal shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

from oo_admin.figures import in_full
from simulations.experiments.core.report import Lift, RoundReport
from simulations.experiments.core.summary import in_words, whom

FORMAT = 1
EFFECTS_COLUMNS = ("visitor_id", "treatment", "lift", "low", "high")


def document(report: RoundReport) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "segments": [
            each.model_dump(include={"rule", "share", "stability"})
            | {"lifts": {lift.treatment: _both(lift) | _not_yet(lift) for lift in each.lifts}}
            for each in report.segments
        ],
        "graduation_candidates": [each.model_dump() for each in report.candidates],
        "confidence": report.confidence,
        "summary": report.summary,
        "lifts": {lift.treatment: _both(lift) for lift in report.lifts},
        "not_yet": {
            lift.treatment: {"segment": segment.rule, **_both(lift), **_not_yet(lift)["not_yet"]}
            for segment, lift in report.waiting
        },
        **report.model_dump(include={"covariates", "doubts", "outliers", "outcome_cap"}),
    }


def _both(lift: Lift) -> dict[str, Any]:
    return {
        "observed": lift.observed and lift.observed.model_dump(),
        "model": lift.model.model_dump(),
        "disagree": lift.disagrees,
    }


def _not_yet(lift: Lift) -> dict[str, Any]:
    return lift.model_dump(include={"not_yet"})


def terminal_lines(report: RoundReport) -> Iterator[str]:
    yield report.summary
    if len(report.segments) > 1:
        yield from _lifts("overall", report.lifts, report)
    for segment in report.segments:
        yield from _lifts(whom(segment), segment.lifts, report)
    if outliers := report.outliers:
        yield from ("", "Extreme outcomes, which the lifts above include:")
        yield from (f"  {row}" for row in outliers.rows)
        if unnamed := outliers.count - len(outliers.rows):
            yield f"  and {unnamed:,} more"
        yield f"Correct them, or add --outcome-cap {in_full(outliers.suggested_cap).replace(',', '')}."
    yield from ("", f"Covariates used: {', '.join(report.covariates or ()) or 'none'}.")


def _lifts(place: str, lifts: Sequence[Lift], report: RoundReport) -> Iterator[str]:
    yield from ("", f"Lift over {report.plan.treatments[0]} {place}:")
    for lift in lifts:
        yield f"  {lift.treatment}"
        yield f"    observed  {in_words(lift.observed)}"
        yield f"    model     {in_words(lift.model)}{', which disagrees' if lift.disagrees else ''}"
        if lift.not_yet:
            yield f"    not yet   {lift.not_yet}"
            yield f"    rules     {', '.join(map(_flag, lift.not_yet.blocked_by))}"


def _flag(rule: str) -> str:
    words = {"observed": "the observed lift", "assignment": "the stated split or propensities"}
    return words.get(rule, f"--{rule.replace('_', '-')}")
