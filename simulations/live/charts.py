"""The Live page's charts: one figure of each policy by day, with the changes marked."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from oo_admin.pages.charts import Figure, Line, colour, line_chart, plain
from simulations.live.records import LiveReport

_DAY = timedelta(days=1)
_FEWEST_DAYS = 7


def charts_of(report: LiveReport) -> dict[str, Figure]:
    """By the name of the figure that each shows."""
    shares = {"tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"}
    return {
        "reward_per_tip": _lines(report, "reward_per_tip", "Reward per tip", {"hoverformat": ".3f"}),
        "unanswered_share": _lines(report, "unanswered_share", "Share of tips", shares),
        **{
            name: _lines(report, name, "Share of actions", shares)
            for name in ("done_share", "snoozed_share", "dismissed_share")
        },
        "tips": _bars(report, "tips", "Tips"),
        "fallbacks": _bars(report, "fallbacks", "Failed requests"),
    }


def _lines(report: LiveReport, figure: str, title: str, y_axis: dict[str, Any]) -> Figure:
    first = max(report.start, min(report.days[0].day, report.end - (_FEWEST_DAYS - 1) * _DAY))
    days = [first + n * _DAY for n in range((report.end - first).days + 1)]
    values = {(row.policy, row.day): getattr(row, figure) for row in report.days}
    lines = [
        Line(each.policy, series, range(len(days)), [values.get((each.policy, day)) for day in days])
        for series, each in enumerate(report.policies)
    ]
    chart = line_chart(lines, x_title="", y_title=title, height=260)
    for trace in chart["data"]:
        trace["x"] = [day.isoformat() for day in days]
        trace["hovertemplate"] = f"{trace['name']}: %{{y}}<extra></extra>"
        # A day between two gaps has no line, only its marker.
        trace["marker"] |= {"maxdisplayed": 0, "size": 7 if len(days) <= 45 else 4}
    chart["layout"]["yaxis"] |= y_axis
    chart["layout"]["xaxis"] = {
        "type": "date", "range": [_noon(first - _DAY), _noon(report.end)], "showgrid": False,
        "tick0": report.end.isoformat(), "dtick": max(1, len(days) // 3) * _DAY.total_seconds() * 1000,
        "tickformat": "%b %-d", "hoverformat": "%a %Y-%m-%d",
    }  # fmt: skip
    chart["layout"] |= _marks(report, first)
    return chart


def _bars(report: LiveReport, figure: str, title: str) -> Figure:
    chart = _lines(report, figure, title, {"hoverformat": ",d", "rangemode": "tozero"})
    chart["data"] = [
        {key: trace[key] for key in ("name", "x", "y", "hovertemplate")}
        | {"type": "bar", "marker": {"color": colour(series)}}
        for series, trace in enumerate(chart["data"])
    ]
    chart["layout"]["barmode"] = "stack"
    return chart


def _marks(report: LiveReport, first: date) -> dict[str, Any]:
    """A shade for each trial and a line for each other change, under its number in the page's list."""
    shapes = []
    numbers = defaultdict(list)
    for number, change in enumerate(report.changes, start=1):
        began = change.at.astimezone(UTC).date()
        shape: dict[str, Any]
        if change.kind == "trial":
            last = change.ended_at.astimezone(UTC).date() if change.ended_at else report.end
            shape = {"type": "rect", "x0": _noon(began - _DAY), "x1": _noon(last), "line": {"width": 0}}
            shape["fillcolor"] = "rgba(125,136,150,0.16)"
        else:
            last = began
            line = {"width": 1, "color": "#7d8896", "dash": "dot" if change.kind == "rollback" else "solid"}
            shape = {"type": "line", "x0": began.isoformat(), "x1": began.isoformat(), "line": line}
        if last >= first:
            shapes.append(shape | {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"})
            numbers[max(began, first)].append((number, plain(change.description)))
    labels = [
        {"text": f"{marks[0][0]}" + (f"–{marks[-1][0]}" if len(marks) > 1 else ""),
         "hovertext": "<br>".join(description for _, description in marks),
         "x": day.isoformat(), "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
        for day, marks in numbers.items()
    ]  # fmt: skip
    return {"shapes": shapes, "annotations": labels, "margin": {"l": 8, "r": 16, "t": 52, "b": 8}}


def _noon(day: date) -> str:
    """A day's point is drawn at its midnight, so its column reaches from one noon to the next."""
    return datetime.combine(day, time(12)).isoformat()
