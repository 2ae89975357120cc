"""What became of each policy's users, where they remember."""

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.records.config import RunConfig
from simulations.records.result import Curve, MemorySummary
from simulations.records.totals import MEMORY_CURVES, MemoryTally, Tally
from simulations.stats.comparison import ALPHA
from simulations.stats.estimate import t_quantile


def share_kept(tally: Tally, policy: int, persona: int | None = None) -> float | None:
    if not tally.memory:
        return 1.0
    group = slice(None) if persona is None else persona
    counted = tally.memory.counted[policy, group].sum()
    return float(tally.memory.stayed[policy, group].sum() / counted) if counted else None


def memory_curves(config: RunConfig, memory: MemoryTally, policy: int) -> dict[str, Curve]:
    scenario, n = config.scenario, int(memory.counted[policy].sum())
    wanted = {"retention": scenario.users_can_leave} | dict.fromkeys(
        ("backlog_size", "backlog_age"), bool(scenario.backlog)
    )
    pairs = zip(MEMORY_CURVES, memory.curves[policy], strict=True)
    return {name: _ratio_curve(n, *sums) for name, sums in pairs if wanted.get(name, True)}


def memory_summary(
    config: RunConfig, tally: Tally, policy: int, curves: dict[str, Curve]
) -> MemorySummary | None:
    if not tally.memory:
        return None
    backlog, users = config.scenario.backlog, tally.memory.counted[policy].sum()
    return MemorySummary(
        tasks_done=curves["tasks_done"].mean[-1] or 0,
        share_without_tip=1 - tally.own_sums[policy].sum() / tally.memory.rounds[policy],
        backlog_size=curves["backlog_size"].mean[-1] if backlog else None,
        backlog_age_days=curves["backlog_age"].mean[-1] if backlog else None,
        turned_away=tally.memory.turned_away[policy] / users if backlog else None,
    )


def _ratio_curve(n: int, a: Floats, b: Floats, aa: Floats, ab: Floats, bb: Floats) -> Curve:
    """The ratio of two sums over n users, with the delta method's band."""
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = a / b
        if n < 2:
            return Curve(mean=_known(mean), low=None, high=None)
        scatter = np.maximum(aa - 2 * mean * ab + mean**2 * bb, 0)
        margin = t_quantile(1 - ALPHA, n - 1) * np.sqrt(scatter * n / (n - 1)) / b
        # One user alone shows no spread, which is not the same as none.
        margin[np.isclose(bb, b**2)] = np.nan
    return Curve(mean=_known(mean), low=_known(mean - margin), high=_known(mean + margin))


def _known(values: Floats) -> tuple[float | None, ...]:
    return tuple(value if np.isfinite(value) else None for value in values.round(5).tolist())
