"""Finding the mixture: starts, the number of personas, and the terms worth keeping."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from policies.algorithms.arrays import Bools, Floats
from simulations.logs.fitting.mixture import NO_DRAWS, CellCounts, Expectation, Mixture, balanced_draws
from simulations.logs.fitting.records import Size

MAX_PERSONAS = 8
_PATIENCE = 2  # sizes in a row that may fail to beat the best
_SPLITS = 4
_TRIAL_STEPS, _PLAIN_STEPS, _VARIED_STEPS, _FINAL_STEPS = 10, 40, 8, 20
_SETTLED = 1e-3  # gain in log-likelihood per user and step
_FITTING_PAIRS, _SCORING_PAIRS = 24, 96
_KEEP_FROM = 2.0  # standard errors


class Search:
    def __init__(self, n_terms: int, random: np.random.Generator, progress: Callable[[float], None]) -> None:
        self._n_terms, self._random, self._progress = n_terms, random, progress
        self._draws = balanced_draws(_FITTING_PAIRS, n_terms, random)

    def choose(self, fitting: CellCounts, choosing: CellCounts) -> tuple[Mixture, list[Size]]:
        """The smallest mixture that is within one standard error of the best for the choosing users."""
        draws = balanced_draws(_SCORING_PAIRS, self._n_terms, self._random)
        mixtures: list[Mixture] = []
        scores: list[Floats] = []
        plain, best = None, 0
        while len(mixtures) < min(MAX_PERSONAS, best + 1 + _PATIENCE):
            trials = []
            for start in self._starts(fitting, plain):
                self._progress(len(mixtures) / (MAX_PERSONAS + 1))
                trials.append(_climb(start, fitting, NO_DRAWS, _TRIAL_STEPS))
            leader = max(trials, key=lambda trial: trial.log_likelihood.sum())
            plain = _climb(leader.mixture, fitting, NO_DRAWS, _PLAIN_STEPS)
            mixtures.append(_climb(plain.mixture, fitting, self._draws, _VARIED_STEPS).mixture)
            scores.append(Expectation(mixtures[-1], choosing, draws).log_likelihood)
            best = int(np.argmax(np.sum(scores, axis=1)))

        shortfalls = scores[best] - np.array(scores)
        close = shortfalls.mean(axis=1) <= shortfalls.std(axis=1, ddof=1) / np.sqrt(choosing.n_users)
        sizes = [
            Size(personas=len(mixture), score=float(score.sum()) / choosing.n_decisions)
            for mixture, score in zip(mixtures, scores, strict=True)
        ]
        return mixtures[int(np.argmax(close))], sizes

    def finish(self, mixture: Mixture, evidence: CellCounts) -> Mixture:
        """Fitted again to `evidence`, without the terms that it does not support. Commonest first."""
        self._progress(MAX_PERSONAS / (MAX_PERSONAS + 1))
        mixture, precision = _climb(mixture, evidence, self._draws, _FINAL_STEPS).maximised()
        free = mixture.free.copy()
        for index in np.ndindex(free.shape[:2]):
            free[index] = _significant_terms(mixture.coefficients[index], precision[index])
        mixture = replace(mixture, coefficients=mixture.coefficients * free, free=free)
        self._progress((MAX_PERSONAS + 0.5) / (MAX_PERSONAS + 1))
        mixture = _climb(mixture, evidence, self._draws, _FINAL_STEPS).mixture
        return mixture.take(np.argsort(-mixture.shares).tolist())

    def members(self, mixture: Mixture, evidence: CellCounts) -> Floats:
        """[user, persona]: the chance that each user is of each."""
        members: Floats = Expectation(mixture, evidence, self._draws).belief.sum(axis=2)
        return members

    def _starts(self, evidence: CellCounts, smaller: Expectation | None) -> Iterator[Mixture]:
        """With one persona more than `smaller`: users dealt at random, then each common persona halved."""
        if smaller is None:
            yield Mixture.blank(1, self._n_terms)
            return
        size = len(smaller.mixture)
        dealt = np.eye(size + 1)[self._random.integers(size + 1, size=evidence.n_users)]
        blank = Mixture.blank(size + 1, self._n_terms)
        yield Expectation(blank, evidence, NO_DRAWS).maximised(dealt[..., np.newaxis])[0]
        for persona in np.argsort(-smaller.mixture.shares)[:_SPLITS].tolist():
            order = [*range(size), persona]
            leaves = self._random.random(evidence.n_users) < 0.5
            belief = smaller.belief[:, order]
            belief[leaves, persona] = belief[~leaves, size] = 0
            yield Expectation(smaller.mixture.take(order), evidence, NO_DRAWS).maximised(belief)[0]


def _climb(mixture: Mixture, evidence: CellCounts, draws: Floats, steps: int) -> Expectation:
    now = Expectation(mixture, evidence, draws)
    for step in range(steps):
        before, now = now, Expectation(now.maximised()[0], evidence, draws)
        # Two halves of one persona part slowly at first.
        if step >= 4 and abs((now.log_likelihood - before.log_likelihood).mean()) < _SETTLED:
            break
    return now


def _significant_terms(coefficients: Floats, precision: Floats) -> Bools:
    """Drops the weakest term until all are clear of zero, so of two that say the same, one stays."""
    kept = np.ones(len(coefficients), bool)
    while kept.sum() > 1:
        covariance = np.linalg.inv(precision[np.ix_(kept, kept)])
        refitted = covariance @ precision[kept] @ coefficients
        strength = (np.abs(refitted) / np.sqrt(np.diag(covariance)))[1:]  # the bias always stays
        if strength.min() >= _KEEP_FROM:
            break
        kept[np.flatnonzero(kept)[1 + strength.argmin()]] = False
    return kept
