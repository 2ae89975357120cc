"""The rule judge's model as a mixture over users, and one step of EM for it.

A user's departure from their persona is integrated out over a fixed set of *draws*, so the hidden class of
a user is a persona and a draw. Each M step is one Newton step on the penalised likelihood.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from policies.algorithms.arrays import Bools, Floats
from policies.algorithms.feature_list import BIAS
from policies.algorithms.features import TermSet
from policies.algorithms.rewards import Action
from simulations.logs.fitting.histories import Histories
from simulations.records.scenario import TERMS, Persona

DONE, SNOOZE, DWELL = range(3)
USUAL = Persona(name="usual")
USUAL_LOG_DWELL = float(np.log(1000 * USUAL.dwell_median_seconds))
NO_DRAWS = np.zeros((1, 1))

_VARIATION_PRIOR = 0.5**-2  # around the usual variation
_PINNED = 1e12
# What one logistic observation tells of the logarithm of its scale.
_SCALE_INFORMATION = (3 + np.pi**2) / 9


@dataclass(frozen=True)
class Mixture:
    shares: Floats  # [persona]
    coefficients: Floats  # [predictor, persona, term]; dwell is relative to the usual
    free: Bools  # the same shape: the other coefficients are held at zero
    variation: Floats  # [persona]
    spread: Floats  # [persona]

    @classmethod
    def blank(cls, size: int, n_terms: int) -> Self:
        shape = (3, size, n_terms)
        each = np.ones(size)
        free = np.ones(shape, bool)
        return cls(each / size, np.zeros(shape), free, each * USUAL.variation, each * USUAL.dwell_spread)

    def take(self, personas: list[int]) -> Self:
        shares = self.shares[personas]
        coefficients, free = self.coefficients[:, personas], self.free[:, personas]
        return type(self)(
            shares / shares.sum(), coefficients, free, self.variation[personas], self.spread[personas]
        )

    def __len__(self) -> int:
        return len(self.shares)


def balanced_draws(pairs: int, n_terms: int, random: np.random.Generator) -> Floats:
    """[draw, term]: normal draws with exactly the standard means, and covariances within `pairs` terms."""
    blocks = (random.standard_normal((pairs, min(pairs, n_terms - at))) for at in range(0, n_terms, pairs))
    half = np.hstack([np.linalg.qr(block)[0] for block in blocks]) * np.sqrt(pairs)
    return np.concatenate([half, -half])


class CellCounts:
    """Histories, counted by user and cell."""

    def __init__(self, histories: Histories, terms: TermSet) -> None:
        cell, self.names = histories.cell, terms.names
        self.n_users, self.n_decisions = histories.n_users, len(histories)
        self.terms = np.ascontiguousarray(terms.encode(histories.cells).values()[:, 0].T, np.float32)
        self.is_bias = np.array(self.names) == BIAS
        # Normal priors around zero, as precisions: weak on the bias, strongest on products nobody screened.
        unscreened = [name in TERMS and "*" in name for name in self.names]
        self.prior = np.where(self.is_bias, 3.0, np.where(unscreened, 1.0, 1.5)) ** -2
        self.decisions = np.bincount(cell)  # [cell]

        def counts(chosen: Bools) -> csr_array:
            where = histories.user[chosen], cell[chosen]
            return csr_array((np.ones(chosen.sum(), np.float32), where), (self.n_users, len(self.terms)))

        done = histories.action == Action.DONE
        self.shown, self.not_done = counts(np.ones_like(done)), counts(~done)
        # [user, term]: a logistic likelihood needs no more of the successes than their terms' sums.
        self.done_terms = counts(done) @ self.terms
        self.snoozed_terms = counts(histories.action == Action.SNOOZE) @ self.terms

        # From here on, over the done tips whose dwell is known.
        dwell_ms = histories.dwell_ms
        timed = np.flatnonzero(done & (dwell_ms is not None))
        bounds = np.ones((2, 0)) if dwell_ms is None else dwell_ms[:, timed]
        low, high = np.log(np.maximum(bounds, 0.5)) - USUAL_LOG_DWELL
        self.dwell_from, self.dwell_width = low.astype(np.float32), (high - low).astype(np.float32)
        self.timed_user, self.timed_cell = histories.user[timed], cell[timed]

    def information(self, weights: Floats) -> Floats:
        """[term, term], from `weights` [cell]."""
        information: Floats = (self.terms.T * weights.astype(np.float32)) @ self.terms
        return information


class Expectation:
    """The E step: how well a mixture explains each user, and which persona and draw each is likely to be."""

    def __init__(self, mixture: Mixture, evidence: CellCounts, draws: Floats) -> None:
        self.mixture, self.evidence, self._draws = mixture, evidence, draws
        done, snooze, _ = mixture.coefficients
        # The noise is symmetric, so a coefficient can stand for its own size. [persona, draw, term]
        self._departure = np.where(evidence.is_bias, 1, done)[:, np.newaxis] * draws
        varied = done[:, np.newaxis] + mixture.variation[:, np.newaxis, np.newaxis] * self._departure
        varied = varied.reshape(-1, len(evidence.names))
        of_done, self._done = self._logistic(varied, evidence.done_terms, evidence.shown)
        of_snooze, self._snooze = self._logistic(snooze, evidence.snoozed_terms, evidence.not_done)

        of_persona = of_snooze + self._dwell_likelihood() + np.log(mixture.shares / len(draws))
        joint = of_done.reshape(evidence.n_users, len(mixture), -1) + of_persona[..., np.newaxis]
        top = joint.max(axis=(1, 2), keepdims=True)
        joint = np.exp(np.maximum(joint - top, -40).astype(np.float32))
        total = joint.sum(axis=(1, 2), keepdims=True)
        self.log_likelihood: Floats = (top + np.log(total)).ravel()  # [user]
        self.belief: Floats = joint / total  # [user, persona, draw]

    def _logistic(self, coefficients: Floats, successes: Floats, trials: csr_array) -> tuple[Floats, Floats]:
        """The log-likelihood [user, class] and the chance of success [cell, class]."""
        columns = coefficients.T.astype(np.float32)
        odds = np.exp(np.clip(self.evidence.terms @ columns, -60, 60))
        return successes @ columns - trials @ np.log(1 + odds), odds / (1 + odds)

    def _dwell_likelihood(self) -> Floats:
        """[user, persona]. A dwell is an interval: a millisecond wide, or a whole reward band."""
        evidence, mixture = self.evidence, self.mixture
        medians = mixture.coefficients[DWELL].astype(np.float32) @ evidence.terms.T
        sharpness = (1 / mixture.spread[:, np.newaxis]).astype(np.float32)
        low = (evidence.dwell_from - medians.take(evidence.timed_cell, axis=1)) * sharpness  # [persona, tip]
        width = np.minimum(evidence.dwell_width * sharpness, 60)
        high = np.clip(low + evidence.dwell_width * sharpness, -25, 25)
        low = np.clip(low, -25, 25)
        below, above = 1 / (1 + np.exp(-low)), 1 / (1 + np.exp(high))
        inside = -np.expm1(-width)
        # The slopes of the log-likelihood in the median and in the logarithm of the spread.
        self._median_slope = (below - above) * sharpness
        self._spread_slope = low * below - high * above - width * (1 / inside - 1)
        each = np.log(inside / ((1 + np.exp(low)) * (1 + np.exp(-high))))
        return np.array([np.bincount(evidence.timed_user, row, evidence.n_users) for row in each], float).T

    def maximised(self, belief: Floats | None = None) -> tuple[Mixture, Floats]:
        """The M step, and the precision of its coefficients: [predictor, persona, term, term]."""
        belief = self.belief if belief is None else belief.astype(np.float32)
        mixture, evidence = self.mixture, self.evidence
        members = belief.sum(axis=2)
        coefficients = mixture.coefficients.copy()
        variation, spread = mixture.variation.copy(), mixture.spread.copy()
        precision = np.empty((*coefficients.shape, len(evidence.names)))
        shown = (evidence.shown.T @ belief.reshape(evidence.n_users, -1)).reshape(-1, *belief.shape[1:])
        not_done = evidence.not_done.T @ members

        for persona, member in enumerate(members.T):
            slope, information = self._done_slope(persona, belief[:, persona], shown[:, persona])
            prior = np.where(mixture.free[:, persona], evidence.prior, _PINNED)
            offset = np.append(coefficients[DONE, persona], variation[persona] - USUAL.variation)
            step, full = _newton(slope, information, offset, np.append(prior[DONE], _VARIATION_PRIOR))
            coefficients[DONE, persona] += step[:-1]
            variation[persona] += step[-1]
            precision[DONE, persona] = full[:-1, :-1]

            chance, trials = self._snooze[:, persona], not_done[:, persona]
            slope = member @ evidence.snoozed_terms - (trials * chance) @ evidence.terms
            of_snooze = slope, evidence.information(trials * chance * (1 - chance))

            timed, n_cells = member[evidence.timed_user], len(evidence.terms)
            slopes = np.bincount(evidence.timed_cell, timed * self._median_slope[persona], n_cells)
            weights = np.bincount(evidence.timed_cell, timed, n_cells) / (3 * spread[persona] ** 2)
            of_dwell = slopes @ evidence.terms, evidence.information(weights)
            stretch = timed @ self._spread_slope[persona] / (_SCALE_INFORMATION * (timed.sum() + 1))
            spread[persona] *= np.exp(np.clip(stretch, -0.5, 0.5))

            for predictor, (slope, information) in ((SNOOZE, of_snooze), (DWELL, of_dwell)):
                own = coefficients[predictor, persona]
                step, precision[predictor, persona] = _newton(slope, information, own, prior[predictor])
                own += step

        counts = members.sum(axis=0, dtype=float) + 1
        # The bounds are those of a persona.
        fitted = replace(
            mixture,
            shares=counts / counts.sum(),
            coefficients=np.clip(coefficients, -20, 20) * mixture.free,
            variation=np.clip(variation, 0, 3),
            spread=np.clip(spread, 0.05, 3),
        )
        return fitted, precision

    def _done_slope(self, persona: int, belief: Floats, shown: Floats) -> tuple[Floats, Floats]:
        """The slope and information in a persona's `done` coefficients and, last, in its variation."""
        terms, draws = self.evidence.terms, self._draws
        chance = self._done.reshape(len(terms), -1, len(draws))[:, persona]
        slopes = belief.T @ self.evidence.done_terms - (shown * chance).T @ terms  # [draw, term]
        weights = np.ascontiguousarray((shown * chance * (1 - chance)).T)
        informations = np.array([(terms.T * each) @ terms for each in weights])
        # How each draw's coefficients move with the parameters: [draw, term, parameter].
        scales = np.where(self.evidence.is_bias, 1, 1 + self.mixture.variation[persona] * draws)
        moves = np.dstack([scales[..., np.newaxis] * np.eye(terms.shape[1]), self._departure[persona]])
        information = (moves.transpose(0, 2, 1) @ informations @ moves).sum(axis=0)
        return np.einsum("dt,dtp->p", slopes, moves), information


def _newton(slope: Floats, information: Floats, offset: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """A step, shortened so that it cannot overshoot far, and the precision. `offset` is from the prior."""
    precision = information + np.diag(prior)
    step = np.linalg.solve(precision, slope - prior * offset)
    return step / max(1, np.abs(step).max()), precision
