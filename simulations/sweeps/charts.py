"""The plot of a sweep: the first parameter across, and a line for each value of the second."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from oo_admin.figures import signed
from oo_admin.pages.charts import Figure, Line, colour, line_chart, plain
from simulations.sweeps.records import Point, SweepConfig, SweepResult

_MOST_TICKS = 10
_GREY = "#7d8896"


def calls_for_log(values: Sequence[float]) -> bool:
    """Whether rising values span a factor of ten or more, and lie more evenly by ratio than by difference."""
    positive = [value for value in values if value > 0]
    if len(positive) < 3 or values[0] < 0 or positive[-1] < 10 * positive[0]:
        return False
    return _unevenness([math.log(value) for value in positive]) < _unevenness(positive)


def sweep_chart(config: SweepConfig, result: SweepResult) -> Figure:
    across, *second = config.axes
    names = [f"{axis.title} = {value:g}" for axis in second for value in axis.values] or [config.policy]
    log = calls_for_log(across.values)
    # A log axis has no zero, so it is drawn one step before the next value.
    x = [across.values[1] ** 2 / across.values[2] if log and not value else value for value in across.values]
    settings = [range(series, config.n_settings, len(names)) for series in range(len(names))]
    figure = line_chart(
        [
            Line(name, series, x, [result.points[setting].difference for setting in settings[series]])
            for series, name in enumerate(names)
        ],
        x_title=f"{across.title} (log scale)" if log else across.title,
        y_title="Difference in reward per tip",
        height=380,
    )
    for series, trace in enumerate(figure["data"]):
        points = [result.points[setting] for setting in settings[series]]
        trace["x"] = _side_by_side(x, series, len(names), log)
        del trace["marker"]["maxdisplayed"]
        if any(point.loses_users for point in points):
            usual = trace["marker"]["symbol"]
            trace["marker"]["symbol"] = [f"{usual}-open" if each.loses_users else usual for each in points]
            trace["marker"]["size"] = 12
        trace["error_y"] = _bars(points, series)
        trace["text"] = [
            _hover(config.label(setting), result.points[setting]) for setting in settings[series]
        ]
        trace["hovertemplate"] = "%{text}<extra></extra>"

    layout, every = figure["layout"], math.ceil(len(x) / _MOST_TICKS)
    layout["xaxis"] |= {
        "type": "log" if log else "linear",
        "tickvals": x[::every],
        "ticktext": [f"{value:g}" for value in across.values[::every]],
    }
    layout["yaxis"] |= {"zeroline": True, "rangemode": "tozero"}
    layout |= {"hovermode": "closest", "showlegend": bool(second), "shapes": [_band(config.run.min_effect)]}
    return figure


def _unevenness(values: Sequence[float]) -> float:
    """The share of the range that the widest gap takes."""
    return max(high - low for low, high in pairwise(values)) / (values[-1] - values[0])


def _side_by_side(x: Sequence[float], series: int, n_series: int, log: bool) -> list[float]:
    """Moved a little off the tick, so that one line's intervals do not hide another's."""
    places = [math.log(value) for value in x] if log else x
    gap = min((high - low for low, high in pairwise(places)), default=0)
    shift = (series - (n_series - 1) / 2) * min(gap / (2 * n_series), (places[-1] - places[0]) / 80)
    return [math.exp(place + shift) if log else place + shift for place in places]


def _bars(points: Sequence[Point], series: int) -> dict[str, Any]:
    margins = [(point.interval[1] - point.interval[0]) / 2 if point.interval else None for point in points]
    return {"array": margins, "color": colour(series), "thickness": 1.5, "width": 4}


def _hover(label: str, point: Point) -> str:
    interval = " to ".join(map(signed, point.interval)) if point.interval else "no interval"
    return plain(f"{label}: {signed(point.difference)} ({interval}){', loses users' * point.loses_users}")


def _band(min_effect: float) -> dict[str, Any]:
    return {
        "type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": -min_effect, "y1": min_effect,
        "fillcolor": _GREY, "opacity": 0.16, "line": {"width": 0}, "layer": "below",
    }  # fmt: skip
