"""The figures of a range of days, from the stored sums alone."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from oo_admin.errors import InvalidInput
from oo_admin.figures import number, percent
from policies.serving.models import Trial, simulated_is
from simulations.live.models import Backlog, DailySums
from simulations.live.records import Change, DayFigures, Figures, LiveReport, PolicyFigures
from simulations.promotion.models import Promotion

DEFAULT_DAYS, MAX_DAYS = 30, 366
_EARLIEST = date(2000, 1, 1)


def today() -> date:
    return timezone.now().astimezone(UTC).date()


def has_traffic(*, simulated: bool, by_name: bool = False) -> bool:
    return _sums(simulated, by_name).exists()


def _sums(simulated: bool, by_name: bool) -> QuerySet[DailySums]:
    return DailySums.objects.filter(simulated_is(simulated), via_active__in=[not by_name])


def live_report(
    start: date | None = None, end: date | None = None, *, simulated: bool = False, by_name: bool = False
) -> LiveReport:
    """Both days are included. `by_name` picks the requests that named a policy, instead of /serve/active."""
    start, end = _checked_range(start, end)
    rows = list(
        _sums(simulated, by_name)
        .filter(day__range=(start, end))
        .select_related("policy")
        .order_by("day", "policy_id")
    )
    total = Figures(**_figures(rows))
    policies = [
        PolicyFigures(policy=policy.name, **_figures([row for row in rows if row.policy_id == policy.pk]))
        for policy in sorted({row.policy for row in rows}, key=lambda policy: policy.pk)
    ]
    days = [DayFigures(day=row.day, policy=row.policy.name, **_figures([row])) for row in rows]
    counting = Backlog.objects.exists()
    return LiveReport(
        sentence=_sentence(total, _period(start, end), simulated=simulated, by_name=by_name),
        caveats=_caveats(total, days, counting=counting, by_name=by_name),
        start=start,
        end=end,
        simulated=simulated,
        by_name=by_name,
        counting=counting,
        total=total,
        policies=policies,
        days=days,
        changes=[] if by_name else _changes(start, end, simulated=simulated),
    )


def _checked_range(start: date | None, end: date | None) -> tuple[date, date]:
    for field, day in (("start", start), ("end", end)):
        if day and day < _EARLIEST:
            raise InvalidInput({field: f"Must be {_EARLIEST} or later."})
    end = min(end or today(), today())
    start = start or end - timedelta(days=DEFAULT_DAYS - 1)
    if start > end:
        raise InvalidInput({"start": f"Must not be after the last day, which is {end} in UTC."})
    if (end - start).days >= MAX_DAYS:
        raise InvalidInput({"start": f"The range may have at most {MAX_DAYS} days."})
    return start, end


def _figures(rows: Sequence[DailySums]) -> dict[str, Any]:
    def total(name: str) -> Any:
        return sum(getattr(row, name) for row in rows)

    def ratio(part: float, whole: int) -> float | None:
        return part / whole if whole else None

    tips, answered = total("tips"), total("answered")
    actions = {name: total(name) for name in ("done", "snoozed", "dismissed")}
    return {
        "tips": tips,
        "answered": answered,
        "unanswered_share": ratio(tips - answered, tips),
        "reward_per_tip": ratio(total("reward_sum"), tips),
        "reward_per_answered_tip": ratio(total("reward_sum"), answered),
        **{f"{name}_share": ratio(count, sum(actions.values())) for name, count in actions.items()},
        "fallbacks": total("fallbacks"),
        "rewards_without_tip": total("rewards_without_tip"),
    }


def _changes(start: date, end: date, *, simulated: bool) -> list[Change]:
    opens, closes = (datetime(*day.timetuple()[:3], tzinfo=UTC) for day in (start, end + timedelta(days=1)))
    promotions = Promotion.objects.filter(decided_at__gte=opens, decided_at__lt=closes)
    trials = Trial.objects.filter(
        Q(ended_at=None) | Q(ended_at__gte=opens), started_at__lt=closes, practice=simulated
    )
    changes = [
        Change(
            kind="rollback" if each.undoes_id else "promotion",
            description=str(each),
            at=each.decided_at,
            path=each.get_absolute_url(),
        )
        for each in promotions.select_related("policy", "previous")
    ] + [
        Change(
            kind="trial",
            description=str(each),
            at=each.started_at,
            ended_at=each.ended_at,
            path=each.get_absolute_url(),
        )
        for each in trials.select_related("challenger", "control")
    ]
    return sorted(changes, key=lambda change: change.at)


def _period(start: date, end: date) -> str:
    if start == end:
        return "Today" if end == today() else f"On {end}"
    return f"In the last {(end - start).days + 1} days" if end == today() else f"From {start} to {end}"


def _sentence(total: Figures, period: str, *, simulated: bool, by_name: bool) -> str:
    who = "simulated users" if simulated else "real users"
    tips = _counted(total.tips, "tip") if total.tips else "no tips"
    served = f"policies called by name picked {tips} for {who}" if by_name else f"{who} got {tips}"
    if not total.tips:
        return f"{period}, {served}."
    if not total.answered:
        return f"{period}, {served}, and no reward has come for them."
    return (
        f"{period}, {served}, which earned {number(total.reward_per_tip)} reward per tip;"
        f" {percent(total.unanswered_share)} are unanswered."
    )


def _caveats(total: Figures, days: Sequence[DayFigures], *, counting: bool, by_name: bool) -> list[str]:
    caveats = []
    if counting:
        caveats.append("Older decisions are still being counted, so these figures are incomplete.")
    if total.fallbacks:
        caveats.append(f"A policy failed {_counted(total.fallbacks, 'request')}, which a fallback answered.")
    if total.rewards_without_tip:
        rewards = _counted(total.rewards_without_tip, "reward")
        caveats.append(f"The figures leave out {rewards} that matched no logged tip.")
    if total.tips and by_name:
        caveats.append("A policy that is called by name may be scoring tips that nobody is shown.")
    if total.tips:
        caveats.append(
            "Days are not a controlled comparison: the users and their tasks change too."
            " Only a trial shows that one policy is better."
        )
    if any(day.day == today() and day.answered < day.tips for day in days):
        caveats.append("Today’s tips may still be answered. Until then, each counts as a reward of 0.")
    return caveats


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
