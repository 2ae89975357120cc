"""From a sample to a prior and its report."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy import stats

from policies.algorithms.arrays import Floats
from policies.algorithms.origin import Role
from policies.algorithms.prior import Kind, Prior
from policies.algorithms.trained import Trained
from simulations.training.fitting import checks
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.mixture import Belief, Fit, Mixture
from simulations.training.fitting.prediction import by_user, held_out_prediction, squared_errors
from simulations.training.fitting.report import Candidate, Report
from simulations.training.fitting.sample import Sample
from simulations.training.fitting.wording import Wording

_KINDS_TRIED = (1, 2, 3, 4, 5, 6, 8, 10, 12)
_FEWEST_USERS_A_KIND = 20
# More kinds must beat fewer by this many standard errors, and the search ends after this many fail in a row.
_MARGIN, _PATIENCE = 1, 3
# Between two kinds, as a share of the rewards' standard deviation.
_LEAST_GAP = 0.1


def train(inputs: Inputs, sample: Sample, progress: Callable[[float], None] = lambda share: None) -> Report:
    """The same sample always gives the same report. Raises `InvalidInput` where it cannot train a prior."""
    return _Search(inputs, sample).run(progress)


class _Search:
    """For the number of kinds that best predicts the users who were set aside to choose."""

    def __init__(self, inputs: Inputs, sample: Sample) -> None:
        checks.require_enough(sample)
        self._inputs, self._sample = inputs, sample
        self._choosing = sample.beginnings(Role.CHOOSING)
        totals = sample.totals(Role.FITTING, Role.CHOOSING)
        moments = totals / totals[-1, -1]
        self._term_means, self._mean = moments[-1, :-2], float(moments[-1, -2])
        self._term_squares = moments[:-2, :-2]
        self._variance = float(moments[-2, -2] - self._mean**2)
        # The smallest weights that predict the mean reward for every tip.
        self._level = self._mean * np.linalg.lstsq(self._term_squares, self._term_means, rcond=1e-10)[0]

        self._tried: list[Mixture] = []
        self._errors: list[Floats] = []  # of each that was tried: [choosing user]

    def run(self, progress: Callable[[float], None]) -> Report:
        while n_kinds := self._next_size:
            progress(len(self._tried) / (len(_KINDS_TRIED) + 1))
            fit = Fit(self._sample.sums(Role.FITTING), self._variance)
            start = fit.split(self._tried[0], n_kinds) if self._tried else fit.first_guess(self._level)
            self._add(fit.settled(start, self._belief(start)))
        progress(len(_KINDS_TRIED) / (len(_KINDS_TRIED) + 1))
        return self._report()

    def _add(self, mixture: Mixture) -> None:
        learner = Trained(widening=0).starting_from(self._prior(mixture))
        self._tried.append(mixture)
        self._errors.append(by_user(squared_errors(learner, self._choosing), self._choosing))

    @property
    def _best(self) -> int:
        """By squared error and not by likelihood, which would find kinds in any noise that is not normal."""
        best = 0
        for index, errors in enumerate(self._errors):
            gains = (self._errors[best] - errors) / self._variance
            if gains.mean() > max(_MARGIN * stats.sem(gains), 1e-4) and self._differ(self._tried[index]):
                best = index
        return best

    def _differ(self, mixture: Mixture) -> bool:
        """Whether every two kinds expect rewards that are apart by enough to matter."""
        gaps = (one - other for one, other in combinations(mixture.means, 2))
        return all(gap @ self._term_squares @ gap > _LEAST_GAP**2 * self._variance for gap in gaps)

    @property
    def _next_size(self) -> int | None:
        done = len(self._tried)
        if done == len(_KINDS_TRIED) or done > self._best + _PATIENCE:
            return None
        is_supported = _KINDS_TRIED[done] * _FEWEST_USERS_A_KIND <= self._sample.count(Role.FITTING)
        return _KINDS_TRIED[done] if is_supported or not done else None

    def _belief(self, mixture: Mixture) -> Belief:
        """One kind is held only loosely. Each of several is held to lie among the users as a whole."""
        if len(mixture.shares) == 1:
            return Belief(self._level, self._variance * np.eye(len(self._level)))
        one = self._tried[0]
        return Belief(one.means[0], 2 * one.covariance + one.mean_errors[0])

    def _prior(self, mixture: Mixture, wording: Wording | None = None) -> Prior:
        """Doubt about the kinds' own weights is added to how users vary, so little data gives a wide one."""
        covariance = mixture.covariance + np.einsum("k,kst->st", mixture.shares, mixture.mean_errors)
        kinds = [
            Kind(
                share=share,
                weights=mean.tolist(),
                description=wording.describe(mean, errors) if wording else "",
            )
            for share, mean, errors in zip(mixture.shares, mixture.means, mixture.mean_errors, strict=True)
        ]
        return Prior(
            terms=self._inputs.terms,
            main_terms=self._inputs.main_terms,
            kinds=tuple(sorted(kinds, key=lambda kind: -kind.share)),
            covariance=((covariance + covariance.T) / 2).tolist(),
            noise_variance=mixture.noise_variance,
        )

    def _report(self) -> Report:
        sample, best, inputs = self._sample, self._tried[self._best], self._inputs
        sums = sample.sums(Role.FITTING, Role.CHOOSING)
        mixture = Fit(sums, self._variance).settled(best, self._belief(best))
        prior = self._prior(
            mixture, Wording(inputs.terms, inputs.features, self._term_means, self._variance**0.5)
        )
        held_out = held_out_prediction(prior, sample.beginnings(Role.HELD_OUT), self._mean)
        return Report(
            prior=prior,
            n_users=sample.n_users,
            n_rewards=sample.n_rewards,
            n_users_fitted=len(sums.n_rewards),
            candidates=tuple(
                Candidate(n_kinds=len(each.shares), error=np.sqrt(errors.mean()))
                for each, errors in zip(self._tried, self._errors, strict=True)
            ),
            held_out=held_out,
            caveats=tuple(checks.caveats(sample, sums, held_out)),
        )
