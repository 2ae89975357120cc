"""An experiment's and a calibration's figures. A treatment's colour is its place in the settings."""

from collections.abc import Sequence

from oo_admin.pages.charts import Figure, ForestRow, Line, colour, forest_plot, line_chart, plain, shortened
from simulations.experiments.core.report import RoundReport
from simulations.experiments.model.calibration import Calibration


def lift_chart(report: RoundReport) -> Figure:
    plan = report.plan
    estimates = [
        ForestRow(f"{lift.treatment}, {kind}", plan.treatments.index(lift.treatment), **figure.model_dump())
        for lift in report.lifts
        for kind, figure in (("observed", lift.observed), ("model", lift.model))
        if figure
    ]
    return forest_plot(estimates, x_title=f"Lift in {plan.metric}")


def allocation_chart(history: Sequence[RoundReport]) -> Figure:
    rounds = [report.round_index + 1 for report in history]
    lines = [
        Line(name, series, rounds, [100 * each.served.get(name, 0) / each.n_visitors for each in history])
        for series, name in enumerate(history[0].plan.treatments)
    ]
    figure = line_chart(lines, x_title="Round", y_title="Share of the round’s visitors")
    # Stacked bars in the line chart's frame: as lines, treatments with equal shares would hide each other.
    figure["data"] = [
        {"type": "bar", "name": plain(shortened(line.name)), "x": rounds, "y": line.y,
         "marker": {"color": colour(line.series)},
         "hovertemplate": f"{plain(line.name)}: %{{y:.1f}}%<extra></extra>"}
        for line in lines
    ]  # fmt: skip
    figure["layout"] |= {"barmode": "stack", "bargap": 0.4}
    figure["layout"]["yaxis"] |= {"range": [0, 100], "ticksuffix": "%"}
    return figure


def coverage_chart(calibration: Calibration) -> Figure:
    nominal = [100 * level for level in calibration.nominal]
    lines = [
        Line("Measured", 0, nominal, [100 * share for share in calibration.actual]),
        Line("As claimed", 11, nominal, nominal, dashed=True),
    ]
    figure = line_chart(lines, x_title="Coverage that an interval claims", y_title="True lifts inside it")
    for axis in ("xaxis", "yaxis"):
        figure["layout"][axis]["ticksuffix"] = "%"
    return figure
