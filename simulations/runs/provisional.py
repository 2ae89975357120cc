"""The curves of a run that is under way."""

from dataclasses import dataclass

from django.core.cache import cache

from simulations.runs.charts import CurveChart, curve_charts
from simulations.runs.models import Run
from simulations.runs.selectors import PROVISIONAL_SHARDS, provisional_result


@dataclass(frozen=True)
class Provisional:
    shards: int
    n_users: int
    curves: list[CurveChart]

    @property
    def may_change(self) -> bool:
        return self.shards < PROVISIONAL_SHARDS


def shards_to_show(run: Run) -> int:
    return min(run.job.steps_done, PROVISIONAL_SHARDS)


def provisional_curves(run: Run) -> Provisional:
    """Worked out once for each number of shards, however many people watch."""
    shards = shards_to_show(run)
    key = f"provisional/{run.pk}/{shards}"
    curves: Provisional | None = cache.get(key)
    if curves is None:
        result = provisional_result(run) if shards else None
        curves = (
            Provisional(shards, result.n_users, curve_charts(result)) if result else Provisional(0, 0, [])
        )
        cache.set(key, curves)
    return curves
