"""Trying edits on the training users, so that the gate's one look is spent on the best of them.

It starts from all the edits and drops one at a time, for as long as that helps.
"""

from collections.abc import Callable, Sequence

from oo_admin.record import Record
from simulations.records.result import Comparison
from simulations.tuning.cycle.gate import objection

# Some of the edits, by their places in the proposal.
Selection = tuple[int, ...]


class Rehearsal(Record):
    selection: Selection
    comparison: Comparison

    @property
    def merit(self) -> tuple[bool, float, float, int]:
        """Passing, then keeping users, then the gain, less each persona's loss, and then brevity."""
        comparison = self.comparison
        if comparison.difference is None:
            return False, float("-inf"), float("-inf"), 0
        harm = sum(min(each.reward.mean, 0) for each in comparison.personas)
        retentions = (comparison.retention, *(each.retention for each in comparison.personas))
        lost = sum(each.mean for each in retentions if each and each.is_loss)
        return objection(comparison) is None, lost, comparison.difference + harm, -len(self.selection)


def best_of(trials: Sequence[Rehearsal]) -> Rehearsal:
    return max(trials, key=lambda trial: trial.merit)


def next_trial(trials: Sequence[Rehearsal], can_stand: Callable[[Selection], bool]) -> Selection | None:
    """What to try after `trials`, of which the first is of all the edits. None ends the rehearsal."""
    tried = {trial.selection: trial for trial in trials}
    current = trials[0]
    while True:
        whole = current.selection
        shorter = [whole[:place] + whole[place + 1 :] for place in range(len(whole))]
        shorter = [selection for selection in shorter if selection and can_stand(selection)]
        if untried := [selection for selection in shorter if selection not in tried]:
            return untried[0]
        best = best_of([current, *(tried[selection] for selection in shorter)])
        if best is current:
            return None
        current = best
