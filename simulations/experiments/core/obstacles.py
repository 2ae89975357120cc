"""Why a treatment has not graduated in a segment, and whether more visitors would change that."""

from collections.abc import Iterator

from oo_admin.figures import in_full, number, percent
from simulations.experiments.core.allocation import DROP_SHARE
from simulations.experiments.core.report import Lift, MoreVisitors, NotYet, Segment
from simulations.experiments.core.settings import Settings


def explained(segment: Segment, settings: Settings) -> Segment:
    lifts = (lift.model_copy(update={"not_yet": _not_yet(lift, segment, settings)}) for lift in segment.lifts)
    return segment.model_copy(update={"lifts": tuple(lifts)})


def withheld(segment: Segment, doubt: str) -> Segment:
    """Where visitors were not assigned as stated, no figure supports anything."""
    outlook = "More visitors will not help until the cause is found."
    not_yet = NotYet(blocked_by=("assignment",), reason=doubt, more_visitors="no", outlook=outlook)
    lifts = (
        lift.model_copy(update={"supported": False, "streak": 0, "not_yet": not_yet})
        for lift in segment.lifts
    )
    return segment.model_copy(update={"lifts": tuple(lifts)})


def _not_yet(lift: Lift, segment: Segment, settings: Settings) -> NotYet | None:
    obstacles: dict[str, str] = {}
    for name, words in _obstacles(lift, segment, settings):
        obstacles.setdefault(name, words)
    if not obstacles:
        return None
    more_visitors, outlook = _outlook(lift, segment, settings)
    return NotYet(
        blocked_by=tuple(obstacles),
        reason=next(iter(obstacles.values())),
        more_visitors=more_visitors,
        outlook=outlook,
    )


def _obstacles(lift: Lift, segment: Segment, settings: Settings) -> Iterator[tuple[str, str]]:
    """Each rule that is not met, with its words. The most telling comes first."""
    rule, observed = settings.graduation_rule, lift.observed
    worth = f"the minimum lift of {in_full(rule.min_lift)}"
    if observed is None:
        yield (
            "observed",
            "There is nothing to compare: too few visitors got it or the control, or all did the same.",
        )
    elif observed.high < 0:
        yield "observed", f"It did worse than {settings.control}."
    elif observed.value <= rule.min_lift:
        if observed.low <= 0:
            yield "observed", "The observed lift could be chance."
        yield "min_lift", f"Its lift is not above {worth}, which is in the outcome’s units."
    if _outdone(lift, segment, settings):
        yield "max_expected_loss", f"{segment.best} looks better."
    if observed and not lift.supported and observed.value > rule.min_lift:
        allowing = ", allowing for every treatment, segment and round looked at" if observed.low > 0 else ""
        yield "observed", f"The observed lift could be chance{allowing}."
    for name, chance, least, what in (
        ("min_p_positive", lift.p_positive, rule.min_p_positive, "it helps"),
        ("min_p_above", lift.p_above, rule.min_p_above, f"it beats {worth}"),
    ):
        if chance <= least:
            needs = f"and the rule asks for over {percent(least, 0)}"
            yield name, f"The model’s chance that {what} is {percent(chance, 0)}, {needs}."
    if lift.expected_loss >= rule.max_expected_loss:
        needs = f"and the rule asks for under {in_full(rule.max_expected_loss)}"
        yield "max_expected_loss", f"Its expected loss is {number(lift.expected_loss)}, {needs}."
    if 0 < lift.streak < rule.sustained_rounds:
        needs = f"{lift.streak} of the {rule.sustained_rounds} rounds running that it needs"
        yield "sustained_rounds", f"It has met the rule in {needs}."


def _outdone(lift: Lift, segment: Segment, settings: Settings) -> bool:
    return (
        segment.best not in (settings.control, lift.treatment)
        and segment.shares[lift.treatment] < DROP_SHARE
        and lift.expected_loss >= settings.graduation_rule.max_expected_loss
        and segment.seen_behind(lift.treatment)
    )


def _outlook(lift: Lift, segment: Segment, settings: Settings) -> tuple[MoreVisitors, str]:
    observed, min_lift = lift.observed, settings.graduation_rule.min_lift
    if observed is None:
        return "maybe", "More visitors may help."
    if observed.high <= min_lift:
        lower = ": lower the minimum lift if a gain of this size is worth having" if observed.low > 0 else ""
        return "no", f"More visitors will not help{lower}."
    if _outdone(lift, segment, settings):
        return "no", "More visitors will not help while that holds."
    if lift.disagrees and not lift.streak:
        return "maybe", "More visitors may not help until the cause of the disagreement is found."
    if observed.value <= min_lift:
        return "maybe", "More visitors would help only if the true lift is larger than it looks."
    if lift.supported and lift.streak:
        return "yes", "More visitors would help: it only has to hold."
    if observed.low <= 0:
        return "maybe", "More visitors would tell whether the lift is real."
    return "yes", "More visitors would help, if the lift holds."
