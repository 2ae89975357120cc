"""A round's conclusion in prose. The same figures always give the same words."""

from collections.abc import Iterator, Sequence

from oo_admin.figures import in_full, percent, signed
from simulations.experiments.core.report import (
    Figure,
    GraduationCandidate,
    Lift,
    Outliers,
    RoundReport,
    Segment,
)
from simulations.experiments.core.settings import Settings

_OUTLIERS_NAMED = 3


def summarise(settings: Settings, report: RoundReport) -> str:
    if report.doubts:
        return " ".join(["Cannot say which treatment is better, so nothing graduates.", *report.doubts])
    sentences = [
        *_disagreement(report),
        *(_outliers(report.outliers) if report.outliers else ()),
        *_readiness(settings, report),
        *([] if report.disagrees or report.outliers else [_segments(report.segments)]),
        *(f"{name} has left the Explore cell." for name in report.dropped),
    ]
    if report.outcome_cap is not None:
        sentences.append(f"Outcomes are capped at {in_full(report.outcome_cap)}.")
    if not settings.schedule.has_round(report.round_index + 1):
        sentences.append("The schedule has ended.")
    return " ".join(sentences)


def summarise_unchecked(report: RoundReport) -> str:
    """For a report that was stored without observed lifts."""
    return (
        "This round’s results rest on the model alone, and were not checked against the observed lift. "
        + ("Its candidates do not count as ready to graduate." if report.candidates else report.summary)
    )


def whom(group: Segment | GraduationCandidate) -> str:
    if group.share == 1:
        return "for everyone"
    return f"where {group.rule} ({percent(group.share, 0)} of visitors)"


def in_words(figure: Figure | None) -> str:
    if figure is None:
        return "unknown"
    return f"{signed(figure.value)} (90% interval {signed(figure.low)} to {signed(figure.high)})"


def _disagreement(report: RoundReport) -> Iterator[str]:
    """The first is enough to warn. Tables mark them all."""
    places = [("overall", report.lifts), *((whom(each), each.lifts) for each in report.segments)]
    for place, lifts in places:
        for lift in lifts:
            if lift.disagrees:
                yield f"The model and the observed results disagree about {lift.treatment} {place}."
                yield f"The observed lift is {in_words(lift.observed)}."
                yield f"The model’s is {in_words(lift.model)}."
                yield "Trust the observed one, which assumes nothing about the outcomes."
                return


def _readiness(settings: Settings, report: RoundReport) -> Iterator[str]:
    so_far = (
        f"After {_counted(report.round_index + 1, 'round')} and {_counted(report.total_visitors, 'visitor')}"
    )
    if not report.candidates:
        yield f"{so_far}, no treatment is ready to graduate."
        yield _why_not(*report.waiting[0])
        return
    first, *others = report.candidates
    yield (
        f"{so_far}, {first.treatment} is ready to graduate {whom(first)}: "
        f"its observed lift over {settings.control} is {in_words(first.observed)}."
    )
    yield f"The model puts it at {in_words(first.lift)}."
    for each in others:
        yield f"{each.treatment} is also ready {whom(each)}, at {in_words(each.observed)}."


def _why_not(segment: Segment, lift: Lift) -> str:
    return (
        f"The observed lift of {lift.treatment} {whom(segment)} is {in_words(lift.observed)}. {lift.not_yet}"
    )


def _outliers(outliers: Outliers) -> Iterator[str]:
    named = [str(row) for row in outliers.rows[:_OUTLIERS_NAMED]]
    if unnamed := outliers.count - len(named):
        named.append(f"and {unnamed:,} more")
    sways, them = ("sways", "it") if outliers.count == 1 else ("sway", "them")
    yield f"{_counted(outliers.count, 'extreme outcome')} {sways} the result: {'; '.join(named)}."
    lifts = (f"of {name} is {in_words(figure)}" for name, figure in outliers.lifts_without.items())
    yield f"Without {them}, the observed lift {', and that '.join(lifts)}."


def _segments(segments: Sequence[Segment]) -> str:
    credible = sum(segment.credible for segment in segments)
    if len(segments) == 1:
        if credible and segments[0].has_clear_leader:
            return f"No segment calls for another treatment: {segments[0].best} looks best overall."
        return "No segment stands apart, and no treatment is clearly best for everyone."
    if not credible:
        return f"None of the {len(segments)} segments is stable enough to rely on."
    return f"{credible} of the {len(segments)} segments {'is' if credible == 1 else 'are'} credible."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
