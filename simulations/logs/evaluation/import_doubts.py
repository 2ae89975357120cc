"""Reasons to doubt an evaluation that were found when its log was read."""

from oo_admin.tables.names import quoted
from simulations.logs.evaluation.diagnostics import Doubt
from simulations.logs.importer.log import Log


def import_doubts(log: Log) -> list[Doubt]:
    doubts = [Doubt(warning) for warning in log.warnings]
    if log.cost_like_reward is None:
        return doubts
    column = quoted(log.cost_like_reward)
    reversal = Doubt(
        f"The reward column, {column}, is named like a cost. If it is one, the advice would be reversed.",
        f"its reward column, {column}, may be a cost, of which less is better",
        "If less of it is better, map it as the cost (--cost). If more is, say so (--higher-is-better).",
    )
    return [reversal, *doubts]
