"""Each challenger's difference from the baseline, night by night."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oo_admin.figures import signed
from oo_admin.pages.charts import MARKERS, Figure, colour, plain
from simulations.nightly.findings import Findings, Noise, Reading
from simulations.nightly.models import Night

Nights = Sequence[tuple[Night, Findings]]
_GREY = 11


@dataclass(frozen=True)
class Trend:
    name: str
    series: int
    figure: Figure
    nights_losing_users: int


def trends(nights: Nights) -> list[Trend]:
    """Of the latest night's challengers."""
    names = [reading.name for reading in nights[-1][1].readings[1:]] if nights else []
    return [
        Trend(name, series, _figure(nights, name, series), _nights_losing_users(nights, name))
        for series, name in enumerate(names, start=1)
    ]


def _nights_losing_users(nights: Nights, name: str) -> int:
    readings = filter(None, (findings.reading(name) for _, findings in nights))
    return sum(each.retention.is_loss for each in readings if each.retention)


def _figure(nights: Nights, name: str, series: int) -> Figure:
    times = [f"{night.local_slot:%Y-%m-%d %H:%M:%S}" for night, _ in nights]
    noise = _points("Control", _GREY, times, [findings.noise for _, findings in nights])
    noise["marker"]["size"], noise["opacity"] = 4, 0.6
    shapes, labels = [], []
    for when, (_, findings) in zip(times, nights, strict=True):
        concerned = (None, name, findings.readings[0].name)
        kinds: list[str] = [change.kind for change in findings.changes if change.policy in concerned]
        kinds += ["regression"] * (name in findings.regressed) + ["recovery"] * (name in findings.recovered)
        if kinds:
            line = {"width": 1, "dash": "dot", "color": colour(_GREY)}
            shapes.append(
                {"type": "line", "x0": when, "x1": when, "yref": "paper", "y0": 0, "y1": 1, "line": line}
            )
            labels.append(
                {"x": when, "yref": "paper", "y": 1, "yanchor": "top", "xanchor": "right", "textangle": -90,
                 "text": ", ".join(dict.fromkeys(kinds)), "showarrow": False, "font": {"size": 11}}
            )  # fmt: skip
    return {
        "data": [noise, _points(name, series, times, [findings.reading(name) for _, findings in nights])],
        "layout": {
            "height": 220,
            "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
            "hovermode": "x unified",
            "dragmode": False,
            "showlegend": False,
            "shapes": shapes,
            "annotations": labels,
            "xaxis": {"type": "date", "showgrid": False},
            "yaxis": {"rangemode": "tozero", "zeroline": True, "zerolinecolor": colour(_GREY)},
        },
    }


def _points(
    name: str, series: int, times: list[str], found: Sequence[Reading | Noise | None]
) -> dict[str, Any]:
    rows = [
        (when, each.difference, each.interval)
        for when, each in zip(times, found, strict=True)
        if each and each.difference is not None
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [when for when, _, _ in rows],
        "y": [value for _, value, _ in rows],
        "marker": {"color": colour(series), "symbol": MARKERS[series], "size": 7},
        "error_y": {
            "array": [(ends[1] - ends[0]) / 2 if ends else 0 for _, _, ends in rows],
            "color": colour(series),
            "thickness": 1.5,
            "width": 0,
        },
        "text": [
            signed(value) + (f" ({signed(ends[0])} to {signed(ends[1])})" if ends else "")
            for _, value, ends in rows
        ],
        "hovertemplate": f"{plain(name)}: %{{text}}<extra></extra>",
    }
