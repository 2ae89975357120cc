"""How a results file was understood, for a person to check before it joins the history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from oo_admin.figures import in_full
from oo_admin.tables.table import Table
from simulations.experiments.core.checks import contradictions
from simulations.experiments.core.columns import empties, is_numeric
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.outliers import find_outliers
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.report import Outliers
from simulations.experiments.core.settings import Settings
from simulations.experiments.sources.results import Results


@dataclass(frozen=True)
class Served:
    treatment: str
    n_visitors: int
    expected: int
    mean: float | None


@dataclass(frozen=True)
class Covariate:
    name: str
    is_numeric: bool
    empty_share: float
    why_unused: str


@dataclass(frozen=True)
class Overview:
    n_visitors: int
    served: list[Served]
    covariates: list[Covariate]
    doubts: tuple[str, ...]  # with any, the answer will be that it cannot say
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, results: Results, earlier: Sequence[RoundData], settings: Settings) -> Self:
        data, rounds = results.data, (*earlier, results.data)
        pool = PooledRounds.of(rounds, settings.treatments, settings.outcome_cap)
        outcomes = {name: data.outcome[data.treatment == name] for name in settings.treatments}
        served = [
            Served(
                name, len(own), round(data.propensities[name].sum()), float(own.mean()) if len(own) else None
            )
            for name, own in outcomes.items()
        ]
        unused = dict.fromkeys(data.covariates.keys() - set(pool.used_covariates), "it forms no groups")
        unused |= {leak.covariate: "see the warning" for leak in pool.leaks if leak.left_out}
        covariates = [
            Covariate(name, is_numeric(column), float(empties(column).mean()), unused.get(name, ""))
            for name, column in data.covariates.items()
        ]
        doubts = contradictions(rounds, pool.leaks)
        warnings = (
            *(each for each in results.warnings if not any(each in doubt for doubt in doubts)),
            *(leak.warning for leak in pool.leaks if not leak.may_confound),
            *_outliers(table, results, pool, settings),
        )
        return cls(len(data), served, covariates, doubts, warnings)


def _outliers(table: Table, results: Results, pool: PooledRounds, settings: Settings) -> Iterator[str]:
    if outliers := find_outliers(pool, settings):
        rows = dict(zip(results.data.visitor_ids, results.rows, strict=True))
        named = [each for each in outliers.rows if each.visitor_id in rows]
        for each in named:
            place = table.place(rows[each.visitor_id])
            warning = f"{place} has an outcome of {each.value:,.15g}, so far out that it sways a lift."
            yield f"{warning} {_what_to_do(outliers)}" if each is named[-1] else warning


def _what_to_do(outliers: Outliers) -> str:
    count = f"The experiment would have {outliers.count:,} such outcomes. " if outliers.count > 1 else ""
    return f"{count}Correct the file, or cap the outcomes at {in_full(outliers.suggested_cap)} after the fit."
