"""An evaluation's estimates and weights, and a fit's real figures beside the simulated ones."""

import textwrap
from collections.abc import Sequence
from typing import Any

from oo_admin.pages.charts import MARKERS, Figure, ForestRow, colour, forest_plot, line_chart, plain
from simulations.logs.evaluation import records
from simulations.logs.fitting.records import Panel

_LOGGED, _TARGET = 11, 0
# In characters. A longer label is wrapped, since plotly would slant it.
_TICK_WIDTH = 12


def estimates_chart(result: records.OffPolicyResult) -> Figure:
    def row(label: str, series: int, figure: records.EstimatedReward) -> ForestRow:
        return ForestRow(label, series, figure.value, *(figure.interval or (None, None)))

    rows = [row(records.ESTIMATORS[key][0], _TARGET, each) for key, each in result.estimates.items()]
    logged = [row(label, _LOGGED, each) for label, each in result.of_logger.items()]
    chart = forest_plot([*logged, *rows], x_title="Reward per decision")
    # The line to beat is the logger's reward, not zero.
    chart["layout"]["shapes"][0] |= {"x0": result.baseline.value, "x1": result.baseline.value}
    del chart["layout"]["xaxis"]["range"]
    return chart


def weights_chart(result: records.OffPolicyResult) -> Figure:
    labels = [each.label for each in result.weights]
    bars = [
        _trace("bar", "Share of rows", _LOGGED, labels, [each.rows / result.rows for each in result.weights]),
        _trace("bar", "Share of weight", _TARGET, labels, [each.share_of_weight for each in result.weights]),
    ]
    return _by_category(bars, x_title="Weight", y_title="Share", shares=True)


def panel_chart(panel: Panel) -> Figure:
    labels, shares = [row.label for row in panel.rows], panel.unit == "share"
    kind = "bar" if shares else "scatter"
    real = _trace(kind, "Real", 0, labels, [row.real for row in panel.rows])
    real["error_y"] = {
        "array": [row.real_interval[1] - row.real for row in panel.rows],
        "arrayminus": [row.real - row.real_interval[0] for row in panel.rows],
        "color": "#7d8896",
        "thickness": 1.5,
    }
    simulated = _trace(kind, "Simulated", 1, labels, [row.simulated for row in panel.rows])
    return _by_category([real, simulated], x_title=panel.axis, y_title=panel.unit.title(), shares=shares)


def _trace(kind: str, name: str, series: int, labels: Sequence[str], y: Sequence[float]) -> dict[str, Any]:
    ticks = ["<br>".join(map(plain, textwrap.wrap(label, _TICK_WIDTH))) for label in labels]
    trace: dict[str, Any] = {"type": kind, "name": name, "x": ticks, "y": y}
    if kind == "bar":
        return trace | {"marker": {"color": colour(series)}}
    return trace | {"marker": {"color": colour(series), "symbol": MARKERS[series], "size": 8}}


def _by_category(traces: list[dict[str, Any]], *, x_title: str, y_title: str, shares: bool) -> Figure:
    chart = line_chart([], x_title=x_title, y_title=y_title, height=280)
    chart["data"] = traces
    chart["layout"]["xaxis"] |= {"type": "category", "tickvals": None}
    chart["layout"]["yaxis"] |= (
        {"tickformat": ".0%", "hoverformat": ".1%"} if shares else {"hoverformat": ".3f"}
    )
    return chart
