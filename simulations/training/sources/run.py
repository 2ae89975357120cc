"""The events of a run's baseline, a shard at a time."""

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.feature_list import Feature
from policies.algorithms.origin import Origin, Simulated
from simulations.records.event_rows import USER_PREFIX
from simulations.records.events import NO_TIP, Events
from simulations.records.feature_codes import Codebook
from simulations.runs.circularity import tastes_of
from simulations.runs.models import Run
from simulations.runs.selectors import EventsGone, event_batches, require_events
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.sample import Sample
from simulations.training.sources import CHUNK, Progress

_ONE_TIP = (
    "This run’s users remember, but training fits each tip’s own reward, as if a pick had no later effect. "
    "The policy may learn to nag: only a run shows whether it loses users."
)


class RunSource:
    patchy: frozenset[str] = frozenset()

    def __init__(self, run: Run) -> None:
        try:
            require_events(run)
        except EventsGone as gone:
            raise InvalidInput({"run": str(gone)}) from None
        self._run, config = run, run.config
        self._codebook = Codebook(config.scenario)
        self.features = config.scenario.feature_list
        self.remembered: dict[str, Feature] = {}

    def origin(self, description: str) -> Origin:
        config = self._run.config
        tastes = tastes_of(config.scenario)
        run = Simulated(
            scenario=config.scenario.name, tastes=tastes, seed=config.seed, n_users=config.n_users
        )
        return Origin(description=description, simulated=run)

    def read(self, inputs: Inputs, sample: Sample, progress: Progress) -> list[str]:
        try:
            for users, events in event_batches(self._run):
                self._add(np.array([f"{USER_PREFIX}{user}" for user in users]), events, inputs, sample)
                progress(users.stop / self._run.n_users)
        except EventsGone as gone:
            raise InvalidInput({"run": str(gone)}) from None
        return [_ONE_TIP] if self._run.config.scenario.remembers else []

    def _add(self, ids: np.ndarray, events: Events, inputs: Inputs, sample: Sample) -> None:
        rewarded = events.band[0] < NO_TIP
        rewarded &= sample.meet(ids.tolist(), rewarded.sum(axis=0))
        users, rounds = np.nonzero(rewarded.T)
        for start in range(0, len(users), CHUNK):
            at = rounds[start : start + CHUNK], users[start : start + CHUNK]
            tip = self._codebook.picks(events, 0, *at)
            rewards = self._run.config.scenario.rewards.values[events.band[0][at]]
            sample.add(ids[at[1]].tolist(), inputs.values(tip), rewards)
