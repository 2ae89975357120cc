"""Covariates that give away the outcome or the treatment. A fit that saw them would lose the lift.

What was known before the assignment is, given the propensities, spread evenly over the treatments, however
well it predicts the outcome. That tells last month's spend from a copy of this month's.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oo_admin.tables.names import quoted
from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.experiments.core.columns import Column, empties, is_numeric
from simulations.experiments.core.data import RoundData

_FEWEST_VISITORS = 30
_MOST_GROUPS = 20
# Shares of the variance that a column explains.
_STRONG, _NEAR_COPY, _EXACT, _TELLS_TREATMENT = 0.5, 0.98, 0.999, 0.8
# In standard errors. A column's many groups are held to more than one suspicion with a cause is.
_SUSPECT, _CLEAR, _BEYOND_LUCK = 2.5, 3.0, 5.0
# A group with none of something is no luck if it should have had this many.
_EXPECTED = 15
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")


@dataclass(frozen=True)
class Leak:
    covariate: str
    reason: str  # goes on from the covariate's name
    left_out: bool = True
    # It may be what decided the assignment, and then no lift can be trusted.
    may_confound: bool = False

    @property
    def warning(self) -> str:
        action = "It is left out." if self.left_out else "Leave it out if it was measured after assignment."
        return f"The column {quoted(self.covariate)} {self.reason}. {action}"

    @property
    def doubt(self) -> str:
        return (
            f"The column {quoted(self.covariate)} {self.reason}. If treatments were handed out by it, the "
            "split or the propensities are wrong. If it was measured after assignment, take it off the "
            "covariates."
        )


def find_leaks(rounds: Sequence[RoundData]) -> list[Leak]:
    """At most one for a covariate, the gravest. One round is enough to discredit a column in all."""
    # Only a simulation has a truth, and its covariates were all drawn before the assignment.
    checked = (data for data in rounds if len(data) >= _FEWEST_VISITORS and data.truth is None)
    found = [leak for data in checked for leak in _Round(data).leaks()]
    found.sort(key=lambda leak: (leak.covariate, leak.left_out, leak.may_confound))
    return list({leak.covariate: leak for leak in found}.values())


class _Round:
    def __init__(self, data: RoundData) -> None:
        self._data = data
        self._given = np.array([data.treatment == name for name in data.propensities])  # [treatment, visitor]
        chances = np.array(list(data.propensities.values()))
        # Centred, so that counts that are off for everyone are not blamed on every column.
        self._surprise = self._given - chances
        self._surprise -= self._surprise.mean(axis=1, keepdims=True)
        self._variances = (chances * (1 - chances), self._surprise**2)
        self._has_outcome = data.outcome != 0

    def leaks(self) -> Iterator[Leak]:
        for name, column in self._data.covariates.items():
            codes = _codes(column)
            if codes.min() == codes.max():
                continue
            groups = _groups(codes)
            if self._copies_outcome(column, codes):
                yield Leak(name, "gives away the outcome, as if it were measured after assignment")
                continue
            nested, uneven = self._nested(name, codes), self._uneven(name, column, groups)
            if leak := (nested if nested and nested.left_out else uneven or nested):
                yield leak

    def _imbalance(self, values: Floats | Bools) -> float:
        """By how many standard errors `values` differ between the treatments, beyond the propensities."""
        centred = values - values.mean()
        variance = np.maximum(*(each @ centred**2 for each in self._variances))
        return float((abs(self._surprise @ centred) / np.sqrt(variance + 1e-12)).max())

    @cached_property
    def _targets(self) -> list[Floats]:
        """The outcome's ranks, and whether there was one, or a gain."""
        outcome = self._data.outcome
        flags = [self._has_outcome, *([outcome > 0] if outcome.min() < 0 else [])]
        targets = [_ranks(_codes(outcome)), *(each.astype(float) for each in flags)]
        return [each for each in targets if _varies(each)]

    def _copies_outcome(self, column: Column, codes: Ints) -> bool:
        is_ordered = is_numeric(column) and codes.max() > _MOST_GROUPS
        if not is_ordered and codes.max() > len(codes) / 10:
            return False
        for target in self._targets:
            fitted = _monotone_fit(codes, target) if is_ordered else _means(codes, target)[codes]
            explained = float(fitted.var() / target.var())
            moved, unexplained = self._imbalance(fitted), self._imbalance(target - fitted)
            if explained >= _EXACT or self._is_a_band(fitted):
                return True
            if explained >= _STRONG and moved >= max(_CLEAR, unexplained):
                # A copy knows no more of the treatment than the outcome does. A confounder knows more.
                return self._imbalance(fitted - self._from_outcome(fitted)) < _CLEAR
            # An honest predictor, however good, knows nothing of the treatment's effect.
            misses_the_effect = unexplained >= _CLEAR and moved < _SUSPECT
            if not misses_the_effect and explained >= _NEAR_COPY:
                return True
        return False

    def _from_outcome(self, values: Floats) -> Floats:
        return _monotone_fit(_codes(self._data.outcome), values)

    def _is_a_band(self, fitted: Floats) -> bool:
        """Whether the outcome alone fixes the column, as it does a flag for orders over 50."""
        fitted, outcome = fitted.round(9), self._data.outcome
        if not _varies(fitted) or len(np.unique(fitted)) > _MOST_GROUPS:
            return False
        if self._from_outcome(fitted).var() < _EXACT * fitted.var():
            return False
        # Kinds of visitors whose outcomes never overlap lie far apart. Bands touch.
        order = outcome.argsort()
        gaps = np.diff(outcome[order])[np.diff(fitted[order]) != 0]
        return bool(gaps.min() < outcome.std() / 4)

    def _nested(self, name: str, codes: Ints) -> Leak | None:
        """A step on the way to the outcome, such as a visit, or one that follows it, such as a refund."""
        sizes, rate = np.bincount(codes), self._has_outcome.mean()
        with_outcome = np.bincount(codes, self._has_outcome)
        never = ((with_outcome == 0) & (sizes * rate >= _EXPECTED))[codes]
        unusual = codes != sizes.argmax()
        follows = self._has_outcome[unusual].all() and unusual.sum() * (1 - rate) >= _EXPECTED
        if follows and self._imbalance(unusual) >= _SUSPECT:
            return Leak(name, "gives away the outcome: some of its values occur only with one")
        if not never.any():
            return None
        reason = f"marks {never.sum():,} visitors of whom none has an outcome"
        if self._imbalance(never) >= _SUSPECT:
            return Leak(name, f"gives away the outcome: it {reason}, and the treatments differ in it")
        return Leak(name, reason, left_out=False)

    def _uneven(self, name: str, column: Column, groups: Ints) -> Leak | None:
        sizes = np.bincount(groups)
        flags = (groups == each for each in np.flatnonzero(sizes >= _EXPECTED))
        if max(map(self._imbalance, (groups.astype(float), *flags))) < _BEYOND_LUCK:
            return None
        if not is_numeric(column) and all(label and _DATE.match(label) for label in column):
            return Leak(name, "shows that the treatments' shares changed over time", may_confound=True)
        counts = np.array([np.bincount(groups, each) for each in self._given])  # [treatment, group]
        shuts_out = ((counts == 0) & (np.outer(self._given.mean(axis=1), sizes) >= _EXPECTED)).any()
        tells = any(
            _means(groups, each)[groups].var() > _TELLS_TREATMENT * each.var() for each in self._surprise
        )
        if shuts_out or tells:
            return Leak(name, "gives away the treatment, which was to be assigned at random")
        reason = "differs between the treatments by more than luck allows"
        if self._accounts_for_lift(groups, counts):
            return Leak(name, f"{reason}, and could account for the lift", may_confound=True)
        return Leak(name, reason)

    def _accounts_for_lift(self, groups: Ints, counts: Ints) -> bool:
        """Whether comparing within the groups moves a lift by half of itself, and by over its error."""
        outcome, served = self._data.outcome, counts.sum(axis=1) > 0
        given, counts = self._given[served], counts[served]
        sizes = counts.sum(axis=1)
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        # The normal equations of outcome ~ treatment + group, with the groups taken out.
        totals = given @ (outcome - _means(groups, outcome)[groups])
        within = np.linalg.lstsq(np.diag(sizes) - shares @ counts.T, totals, rcond=1e-9)[0]
        plain = given @ outcome / sizes
        lifts, adjusted = np.subtract.outer(plain, plain), np.subtract.outer(within, within)
        errors = outcome.std() * np.sqrt(np.add.outer(1 / sizes, 1 / sizes))
        return bool((abs(adjusted - lifts) > np.maximum(abs(lifts) / 2, errors)).any())


def _codes(column: Column) -> Ints:
    """0 where it is empty. The values are numbered from 1, in order."""
    filled, codes = ~empties(column), np.zeros(len(column), dtype=np.int64)
    if is_numeric(column):
        codes[filled] = np.unique(column[filled], return_inverse=True)[1] + 1
    else:
        numbers = {label: number for number, label in enumerate(sorted(set(column[filled])), start=1)}
        codes[filled] = [numbers[label] for label in column[filled]]
    return codes


def _ranks(codes: Ints) -> Floats:
    """From 0 to 1. Ties share their middle."""
    sizes = np.bincount(codes)
    ranks: Floats = (sizes.cumsum() - sizes / 2)[codes] / len(codes)
    return ranks


def _groups(codes: Ints) -> Ints:
    """Many values are merged with their neighbours. The empty ones stay apart."""
    if codes.max() <= _MOST_GROUPS:
        return codes
    return np.where(codes == 0, 0, 1 + (_ranks(codes) * _MOST_GROUPS).astype(np.int64))


def _varies(values: Floats) -> bool:
    return bool((values != np.median(values)).sum() >= 5)


def _means(codes: Ints, values: Floats) -> Floats:
    """[code]"""
    return np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)


def _monotone_fit(codes: Ints, values: Floats) -> Floats:
    """The rising or falling function of the codes that is nearest to `values`. Code 0 stands apart."""
    from scipy.optimize import isotonic_regression

    means, sizes = _means(codes, values), np.bincount(codes)
    curves = (isotonic_regression(means[1:], weights=sizes[1:], increasing=up).x for up in (True, False))
    fits: list[Floats] = [np.concatenate([means[:1], curve])[codes] for curve in curves]
    return max(fits, key=lambda fit: float(fit.var()))
