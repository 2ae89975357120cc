"""An evaluation's figures. It has the first colour, and the built-in policies the next ones."""

from collections.abc import Sequence

from oo_admin.pages.charts import Cloud, Figure, ForestRow, forest_plot, scatter_plot
from simulations.rollouts.records import Episode
from simulations.rollouts.standings import Standings

_INCOMPLETE_SERIES = 11  # grey


def difference_chart(standings: Standings) -> Figure | None:
    """None unless every episode is complete: those that are left could be the easy ones."""
    if not standings.all_complete:
        return None
    estimates = [
        ForestRow(
            f"against {rival.name}{' (reference)' * rival.is_reference}",
            series,
            rival.difference.mean,
            *(rival.difference.interval or ()),
        )
        for series, rival in enumerate(standings.rivals, start=1)
        if rival.difference
    ]
    return forest_plot(estimates, x_title="← worse · reward per tip · better →")


def audit_chart(episodes: Sequence[Episode], n_rounds: int) -> Figure | None:
    clouds = []
    for name, series, complete in (("Complete", 0, True), ("Skipped rounds", _INCOMPLETE_SERIES, False)):
        points = [
            (each.earned_reward / n_rounds, each.final_score, f"Seed {each.seed}")
            for each in episodes
            if each.complete == complete and each.earned_reward is not None
        ]
        if points:
            clouds.append(Cloud(name, series, *zip(*points, strict=True)))
    if not clouds:
        return None
    return scatter_plot(
        clouds, x_title="Reward per tip", y_title="Final score", goal=episodes[0].goal_threshold
    )
