"""Plotly figures as plain dictionaries: importing plotly's Python package would slow every process."""

import html
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oo_admin.figures import signed

Figure = dict[str, Any]

# Mid-tones, which read on light and on dark. The first six follow Okabe and Ito's hues. No twelve colours
# are distinct to every eye, so each comes with its own marker.
PALETTE = (
    "#2b7bd6", "#d68200", "#009e73", "#cc6ba6", "#d5481e", "#2fa3cf",
    "#8a63d2", "#94942e", "#c4507a", "#3a9f9a", "#a9744f", "#7d8896",
)  # fmt: skip
MARKERS = (
    "circle", "square", "diamond", "triangle-up", "triangle-down", "cross",
    "x", "star", "pentagon", "hourglass", "bowtie", "triangle-right",
)  # fmt: skip
# Clear at zero, so that the page shows through in either theme, and never too strong for text on it.
_DIVERGING = (
    (0, "rgba(214,110,0,0.75)"), (0.5, "rgba(214,110,0,0)"),
    (0.5, "rgba(43,123,214,0)"), (1, "rgba(43,123,214,0.75)"),
)  # fmt: skip
_LEGEND = {"orientation": "h", "x": 0, "yref": "container", "y": 1, "yanchor": "top", "traceorder": "normal"}


@dataclass(frozen=True)
class Line:
    """A curve, with a band where `low` and `high` are given. `series` picks its colour."""

    name: str
    series: int
    x: Sequence[float]
    y: Sequence[float | None]
    low: Sequence[float | None] | None = None
    high: Sequence[float | None] | None = None
    dashed: bool = False


@dataclass(frozen=True)
class ForestRow:
    """A row of a forest plot. `series` picks its colour."""

    label: str
    series: int
    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Cloud:
    """A scatter plot's points in one colour. `notes` names each when it is hovered over."""

    name: str
    series: int
    x: Sequence[float]
    y: Sequence[float]
    notes: Sequence[str] = ()


def colour(series: int) -> str:
    return PALETTE[series % len(PALETTE)]


def plain(text: str) -> str:
    """Text that plotly shows as it is, reading neither HTML nor a `%{...}` placeholder in it."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def shortened(name: str, most: int = 48) -> str:
    """Without its middle if it is long, since names that begin alike often differ at the end."""
    tail = most // 3
    return name if len(name) <= most else f"{name[: most - tail - 1]}…{name[-tail:]}"


def line_chart(lines: Sequence[Line], *, x_title: str, y_title: str, height: int = 340) -> Figure:
    bands = [band for line in lines if (band := _band(line))]
    x_axis: dict[str, Any] = {"title": _title(x_title), "showgrid": False, "zeroline": False}
    # Left alone, plotly puts ticks between the first few rounds.
    if len(xs := {float(x) for line in lines for x in line.x}) <= 6:
        x_axis["tickvals"] = sorted(xs)
    return {
        "data": [*bands, *map(_curve, lines)],
        "layout": {
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
            "hovermode": "x unified",
            "dragmode": False,
            "showlegend": True,
            "legend": _LEGEND,
            "xaxis": x_axis,
            "yaxis": {"title": _title(y_title), "zeroline": False},
        },
    }


def forest_plot(estimates: Sequence[ForestRow], *, x_title: str, band: float = 0) -> Figure:
    """Points with their intervals around a zero line, with ±`band` shaded."""
    shade = {
        "type": "rect", "x0": -band, "x1": band, "yref": "paper", "y0": 0, "y1": 1,
        "fillcolor": "rgba(125,136,150,0.16)", "line": {"width": 0}, "layer": "below",
    }  # fmt: skip
    zero = {
        "type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1,
        "line": {"width": 1, "color": "#7d8896"}, "layer": "below",
    }  # fmt: skip
    ends = [0, band, -band]
    ends += [end for row in estimates for end in _numbers([row.value, row.low, row.high]) if end is not None]
    padding = 0.08 * (max(ends) - min(ends)) or 0.1
    # Above each row rather than beside it, so that a long label costs a phone no width.
    labels = [
        {"text": plain(shortened(estimate.label, 60)), "xref": "paper", "x": 0, "xanchor": "left",
         "y": row, "yshift": 18, "showarrow": False, "font": {"size": 13}}
        for row, estimate in enumerate(estimates)
    ]  # fmt: skip
    return {
        "data": [_point(estimate, row) for row, estimate in enumerate(estimates)],
        "layout": {
            "height": 70 + 56 * len(estimates),
            "margin": {"l": 8, "r": 8, "t": 4, "b": 48},
            "showlegend": False,
            "hovermode": "closest",
            "dragmode": False,
            "shapes": [shade, zero] if band else [zero],
            "annotations": labels,
            "xaxis": {
                "title": _title(x_title),
                "range": [min(ends) - padding, max(ends) + padding],
                "zeroline": False,
                "showgrid": False,
                "showline": True,
            },
            "yaxis": {
                "range": [len(estimates) - 0.6, -0.7],
                "tickvals": list(range(len(estimates))),
                "showticklabels": False,
                "zeroline": False,
            },
        },
    }


def scatter_plot(clouds: Sequence[Cloud], *, x_title: str, y_title: str, goal: float) -> Figure:
    """Shares from 0 to 1 against another value, with a dashed line at `goal`. In SVG, so keep points few."""
    traces = [
        {"type": "scatter", "mode": "markers", "name": plain(shortened(cloud.name)), "x": _numbers(cloud.x),
         "y": _numbers(cloud.y), "marker": {**_marker(cloud.series, 8), "opacity": 0.6},
         "hovertext": [plain(note) for note in cloud.notes], "hoverinfo": "x+y+text+name"}
        for cloud in clouds
    ]  # fmt: skip
    line = {
        "type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": goal, "y1": goal, "layer": "below",
        "line": {"width": 1, "color": "#7d8896", "dash": "dash"},
    }  # fmt: skip
    return {
        "data": traces,
        "layout": {
            "height": 360,
            "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
            "hovermode": "closest",
            "dragmode": False,
            "showlegend": True,
            "legend": _LEGEND,
            "shapes": [line],
            "xaxis": {"title": _title(x_title), "showgrid": False, "zeroline": False, "hoverformat": ",.3~f"},
            "yaxis": {
                "title": _title(y_title),
                "zeroline": False,
                "range": [-0.04, 1.04],
                "tickformat": ".0%",
            },
        },
    }


def heat_map(values: Sequence[Sequence[float]], *, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    """`values` [row][column], from orange below zero to blue above, each with its figure."""
    cells = [_numbers(row) for row in values]
    reach = max((abs(cell) for row in cells for cell in row if cell), default=1)

    headings = [textwrap.wrap(shortened(name, 36), 14) for name in columns]

    def axis(labels: Sequence[str]) -> dict[str, Any]:
        ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
        return {**ticks, "showgrid": False, "zeroline": False, "fixedrange": True, "ticks": ""}

    trace = {
        "type": "heatmap", "z": cells, "zmin": -reach, "zmax": reach, "colorscale": _DIVERGING,
        "xgap": 2, "ygap": 2, "colorbar": {"thickness": 10, "outlinewidth": 0},
        "text": [[signed(cell and round(cell, 3), 3) for cell in row] for row in cells],
        "texttemplate": "%{text}",
        "hovertext": [
            [plain(f"{column}, {name}: {signed(cell)}") for column, cell in zip(columns, row, strict=True)]
            for name, row in zip(rows, cells, strict=True)
        ],
        "hoverinfo": "text",
    }  # fmt: skip
    return {
        "data": [trace],
        "layout": {
            "height": 64 + 16 * max(map(len, headings), default=1) + 30 * len(rows),
            "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
            "xaxis": {
                **axis(["<br>".join(map(plain, lines)) for lines in headings]),
                "side": "top",
                "tickangle": 0,
            },
            "yaxis": {**axis([plain(shortened(name, 36)) for name in rows]), "autorange": "reversed"},
        },
    }


def _title(text: str) -> dict[str, Any]:
    return {"text": plain(text), "standoff": 10, "font": {"size": 12}}


def _numbers(values: Sequence[float | None]) -> list[float | None]:
    """Floats that JSON can hold. What is not finite becomes a gap."""
    return [float(value) if value is not None and math.isfinite(value) else None for value in values]


def _marker(series: int, size: int) -> dict[str, Any]:
    return {"color": colour(series), "symbol": MARKERS[series % len(MARKERS)], "size": size}


def _error_bar(series: int, *value_low_high: float | None) -> dict[str, Any]:
    value, low, high = _numbers(value_low_high)
    if value is None or low is None or high is None:
        return {"visible": False}
    return {
        "array": [high - value],
        "arrayminus": [value - low],
        "color": colour(series),
        "thickness": 2,
        "width": 5,
    }


def _curve(line: Line) -> dict[str, Any]:
    single = len(line.x) == 1
    trace = {
        "type": "scatter",
        "mode": "lines" if line.dashed and not single else "lines+markers",
        "name": plain(shortened(line.name)),
        "legendgroup": plain(line.name),
        "x": _numbers(line.x),
        "y": _numbers(line.y),
        "line": {"color": colour(line.series), "width": 2, "dash": "dash" if line.dashed else "solid"},
        "marker": {**_marker(line.series, 7), "maxdisplayed": 6},
        "hovertemplate": f"{plain(line.name)}: %{{y:,.4~r}}<extra></extra>",
    }
    if single and line.low is not None and line.high is not None:
        trace["error_y"] = _error_bar(line.series, line.y[0], line.low[0], line.high[0])
    return trace


def _band(line: Line) -> dict[str, Any] | None:
    if line.low is None or line.high is None:
        return None
    points = zip(_numbers(line.x), _numbers(line.low), _numbers(line.high), strict=True)
    known = [point for point in points if None not in point]
    if len(known) < 2:
        return None
    x, low, high = zip(*known, strict=True)
    red, green, blue = bytes.fromhex(colour(line.series)[1:])
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [*x, *reversed(x)],
        "y": [*high, *reversed(low)],
        "fill": "toself",
        "fillcolor": f"rgba({red},{green},{blue},0.16)",
        "line": {"width": 0},
        "legendgroup": plain(line.name),
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _point(estimate: ForestRow, row: int) -> dict[str, Any]:
    bar = _error_bar(estimate.series, estimate.value, estimate.low, estimate.high)
    interval = f"{signed(estimate.low)} to {signed(estimate.high)}" if "array" in bar else "no interval"
    return {
        "type": "scatter",
        "mode": "markers",
        "x": _numbers([estimate.value]),
        "y": [row],
        "marker": _marker(estimate.series, 11),
        "error_x": bar,
        "hovertemplate": f"{plain(estimate.label)}: {signed(estimate.value)} ({interval})<extra></extra>",
    }
