"""A round's conclusion in prose. The same figures always give the same words."""

from collections.abc import Sequence

from oo_admin.figures import percent, signed
from simulations.experiments.core.report import Figure, GraduationCandidate, Segment, candidates_in
from simulations.experiments.core.settings import Settings


def summarise(settings: Settings, n_rounds: int, segments: Sequence[Segment], dropped: Sequence[str]) -> str:
    visitors = sum(segment.n_visitors for segment in segments)
    so_far = f"After {_counted(n_rounds, 'round')} and {_counted(visitors, 'visitor')}"
    sentences = [
        *_readiness(settings, so_far, segments),
        _segments(segments),
        *(f"{name} has left the Explore cell." for name in dropped),
    ]
    if not settings.schedule.has_round(n_rounds):
        sentences.append("The schedule has ended.")
    return " ".join(sentences)


def _readiness(settings: Settings, so_far: str, segments: Sequence[Segment]) -> list[str]:
    needed = settings.graduation_rule.sustained_rounds
    if ready := candidates_in(segments, needed):
        first, *others = ready
        return [
            f"{so_far}, {first.treatment} is ready to graduate {_whom(first)}: "
            f"its lift over {settings.control} is {_figure(first.lift)}.",
            *(f"So is {each.treatment} {_whom(each)}, at {_figure(each.lift)}." for each in others),
        ]
    return [
        f"{so_far}, no treatment is ready to graduate.",
        *(
            f"{each.treatment} has met the rule {_whom(each)} in {each.sustained_rounds} of the {needed} "
            "rounds running that it needs."
            for each in candidates_in(segments, 1)
        ),
    ]


def _segments(segments: Sequence[Segment]) -> str:
    credible = sum(segment.credible for segment in segments)
    if len(segments) == 1:
        if credible:
            return f"No segment calls for another treatment: {segments[0].best} looks best overall."
        return "No segment stands apart, and no treatment is clearly best for everyone."
    if not credible:
        return f"None of the {len(segments)} segments is stable enough to rely on."
    return f"{credible} of the {len(segments)} segments {'is' if credible == 1 else 'are'} credible."


def _whom(candidate: GraduationCandidate) -> str:
    if candidate.share == 1:
        return "for everyone"
    return f"where {candidate.rule} ({percent(candidate.share, 0)} of visitors)"


def _figure(figure: Figure) -> str:
    return f"{signed(figure.value)} (90% interval {signed(figure.low)} to {signed(figure.high)})"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
