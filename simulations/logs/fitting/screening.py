"""Which terms a fit tries: there are far more levels and products than a mixture can carry.

A term is tried if it explains what a linear model of the others leaves over, either for all users together or
user by user, since personas that differ in its sign cancel out. The fit drops those that do not hold up.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from policies.algorithms.arrays import Bools, Floats
from policies.algorithms.feature_list import BIAS, DEFAULT_FEATURES, Feature
from policies.algorithms.features import TermSet
from policies.algorithms.rewards import Action
from policies.algorithms.terms import Term, factor_names, parse_term
from simulations.logs.fitting.histories import Histories
from simulations.records.scenario import TASK_TERMS, TERMS, TIME_TERMS

MAX_FACTORS = 20
# For done, snooze and dwell.
_MAX_PRODUCTS = (10, 3, 3)
_FALSE_ALARMS = 0.05
_FEWEST_DECISIONS = 20


class _Outcome:
    """Done, snooze or dwell, over the decisions in which it is observed."""

    def __init__(self, histories: Histories, among: Bools, values: Floats) -> None:
        self.cell, user = histories.cell[among], histories.user[among]
        self.values = values[among].astype(np.float32)
        where = user, np.arange(len(user))
        self._by_user = csr_array((np.ones(len(user), np.float32), where), (histories.n_users, len(user)))

    def strengths(self, left: Floats, columns: Floats, can_vary: Bools) -> Floats:
        """In standard errors, for `columns` [decision, term] against what is `left` of the outcome."""
        each = columns * left[:, np.newaxis]
        sums = self._by_user @ each
        # Twice the sum of the products of a user's different decisions, which is 0 on average by chance.
        agreement = sums**2 - self._by_user @ np.square(each, out=each)
        pooled, by_user = (
            part.sum(axis=0) / np.sqrt((part**2).sum(axis=0) + 1e-9) for part in (sums, agreement)
        )
        strengths: Floats = np.maximum(np.abs(pooled), by_user * can_vary)
        return strengths


def terms_to_try(histories: Histories, own: Mapping[str, Feature]) -> tuple[TermSet, list[str]]:
    """The bias comes first. With notes on what was not tried."""
    features = DEFAULT_FEATURES | dict(own)
    usual = TERMS if histories.tips else (BIAS, *TIME_TERMS)
    if not own:
        return TermSet(usual, features), []
    outcomes = list(_outcomes(histories))
    of_users = {name for name, feature in own.items() if feature.of == "user"}

    def columns(terms: list[Term]) -> Floats:
        """[cell, term]"""
        return np.column_stack([term.values(histories.cells).ravel().astype(np.float32) for term in terms])

    def can_vary(terms: list[Term]) -> Bools:
        """A user's own feature is the same all along, so any taste of theirs would pass for its effect."""
        return np.array([of_users.isdisjoint(term.features) for term in terms])

    def strength(term: Term) -> float:
        column, found = columns([term]), [0.0]
        if np.count_nonzero(column[histories.cell]) < _FEWEST_DECISIONS:
            return -1
        for each in outcomes:
            centred = column[each.cell] - column[each.cell].mean()
            found += each.strengths(each.values - each.values.mean(), centred, can_vary([term])).tolist()
        return max(found)

    strengths = {term: strength(term) for term in (parse_term(name, features) for name in factor_names(own))}
    ranked = sorted((term for term in strengths if strengths[term] >= 0), key=lambda term: -strengths[term])
    factors = [term for term in strengths if term in ranked[:MAX_FACTORS]]
    defaults = [parse_term(name, features) for name in (*TIME_TERMS, *(TASK_TERMS if histories.tips else ()))]
    pairs = [*combinations(factors, 2), *((one, other) for one in defaults for other in factors)]
    products = [Term(tuple(sorted(a.factors + b.factors))) for a, b in pairs if a.features != b.features]

    tried = [*(parse_term(name, features) for name in usual), *factors]
    if products:
        offered = columns(products)
        for outcome, most in zip(outcomes, _MAX_PRODUCTS, strict=False):
            places = _forward(outcome, columns(tried), offered, can_vary(products), most)
            tried += [products[place] for place in places]
    note = (
        f"Of the {len(strengths):,} features and levels, the fit tried the {len(factors)} that tell most. "
        f"The others, and any in under {_FEWEST_DECISIONS} decisions, have no effect in the scenario."
    )
    return TermSet([term.name for term in tried], features), [note] * (len(factors) < len(strengths))


def _outcomes(histories: Histories) -> Iterator[_Outcome]:
    done = histories.action == Action.DONE
    found = [(np.ones_like(done), done * 1.0), (~done, (histories.action == Action.SNOOZE) * 1.0)]
    if histories.dwell_ms is not None:
        found.append((done, np.log1p(histories.dwell_ms).mean(axis=0)))
    yield from (_Outcome(histories, among, values) for among, values in found if among.any())


def _forward(outcome: _Outcome, known: Floats, offered: Floats, can_vary: Bools, most: int) -> Iterator[int]:
    """The strongest of `offered`, each beyond `known` and those before it. Both are [cell, term]."""
    basis, sizes, _ = np.linalg.svd(known[outcome.cell], full_matrices=False)
    basis, columns, left = basis[:, sizes > 1e-4 * sizes[0]], offered[outcome.cell], outcome.values.copy()
    common: Bools = np.count_nonzero(columns, axis=0) >= _FEWEST_DECISIONS
    at_first = np.linalg.norm(columns, axis=0)
    threshold = -ndtri(_FALSE_ALARMS / (3 * len(can_vary)))
    for _ in range(most):
        columns -= basis @ (basis.T @ columns)
        left -= basis @ (basis.T @ left)
        norms = np.linalg.norm(columns, axis=0)
        strengths = outcome.strengths(left, columns, can_vary) * (common & (norms > 0.01 * at_first))
        if strengths[best := int(strengths.argmax())] < threshold:
            return
        yield best
        basis = columns[:, [best]] / norms[best]
