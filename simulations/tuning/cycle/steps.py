"""The cycle after the rollouts, as a state that advances in short pieces and can be stored between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import ConfigDict

from oo_admin.record import Record
from policies.algorithms.arrays import Ints
from simulations.records.result import Comparison
from simulations.records.totals import Tally
from simulations.tuning.cycle.config import CycleConfig, UserSet
from simulations.tuning.cycle.contrasts import contrast
from simulations.tuning.cycle.gate import comparison_of, in_words, loss_of_users, objection, play_paired
from simulations.tuning.cycle.guardrail import applied, guard
from simulations.tuning.cycle.interfaces import Proposer, Subject
from simulations.tuning.cycle.records import (
    Contrast,
    CycleOutcome,
    Edit,
    Ending,
    RejectedEdit,
    TrainingSummary,
)
from simulations.tuning.cycle.rehearsal import Rehearsal, Selection, best_of, next_trial
from simulations.tuning.cycle.rollouts import Rollouts


class Stage(StrEnum):
    PROPOSING = "Contrasting good rollouts with bad, and proposing edits"
    GUARDING = "Checking the edits"
    REHEARSING = "Trying the edits on the training users"
    VALIDATING = "Putting the edits to the gate, on unseen users"
    REPORTING = "Measuring the gain on fresh users"
    DONE = "Done"


_USERS = {
    Stage.REHEARSING: UserSet.TRAINING,
    Stage.VALIDATING: UserSet.VALIDATION,
    Stage.REPORTING: UserSet.REPORT,
}


class CycleState(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1] = 1
    stage: Stage = Stage.PROPOSING
    training: TrainingSummary | None = None
    contrasts: tuple[Contrast, ...] = ()
    edits: tuple[Edit, ...] = ()  # those still standing
    rejected: tuple[RejectedEdit, ...] = ()
    trials: tuple[Rehearsal, ...] = ()
    validation: Comparison | None = None
    outcome: CycleOutcome | None = None
    # The comparison under way: of which edits, and its tally so far.
    selection: Selection = ()
    pieces_done: int = 0
    sums: bytes = b""

    def pieces(self, config: CycleConfig) -> list[Ints]:
        """The users of the comparison under way, if one is."""
        return config.pieces(_USERS[self.stage], plays=2) if self.stage in _USERS else []

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def at_comparison(self, stage: Stage, selection: Selection | None = None) -> Self:
        selection = selection or tuple(range(len(self.edits)))
        return self.changed(stage=stage, selection=selection, pieces_done=0, sums=b"")

    def narrowed_to(self, selection: Selection, by: Literal["rehearsal", "gate"], reason: str) -> Self:
        dropped = [edit for place, edit in enumerate(self.edits) if place not in selection]
        rejected = (*self.rejected, *(RejectedEdit(edit=edit, reason=reason, by=by) for edit in dropped))
        return self.changed(edits=self.selected(selection), rejected=rejected)

    def selected(self, selection: Selection) -> tuple[Edit, ...]:
        return tuple(self.edits[place] for place in selection)


@dataclass(frozen=True)
class Cycle:
    config: CycleConfig
    subject: Subject
    proposer: Proposer
    rollouts: Callable[[], Sequence[Rollouts]]  # every piece, in order; only the first step asks

    def advance(self, state: CycleState) -> CycleState:
        """One piece of work, on a state that has no outcome yet."""
        if state.stage is Stage.PROPOSING:
            return self._propose(state)
        if state.stage is Stage.GUARDING:
            return self._guard(state)

        pieces = state.pieces(self.config)
        playbook = applied(state.selected(state.selection), self.subject.playbook)
        sums = play_paired(self.config, self.subject, playbook, pieces[state.pieces_done])
        if state.pieces_done:
            sums += Tally.from_bytes(state.sums)
        if state.pieces_done + 1 < len(pieces):
            return state.changed(pieces_done=state.pieces_done + 1, sums=sums.to_bytes())

        comparison = comparison_of(self.config, sums)
        if state.stage is Stage.REHEARSING:
            return self._after_rehearsal(state, comparison)
        if state.stage is Stage.VALIDATING:
            return self._after_validation(state, comparison)
        return self._after_report(state, comparison)

    def _propose(self, state: CycleState) -> CycleState:
        training, evidence = contrast(self.config, Rollouts.joined(self.rollouts()), self.subject.playbook)
        state = state.changed(training=training, contrasts=evidence.contrasts if evidence else ())
        if evidence is None and training.failures:
            failed = f"{training.failures:,} of {training.rollouts:,} rollouts failed"
            return self._end(state, Ending.INVALID, f"This cycle is invalid: {failed}.")
        if evidence is None:
            sentence = "Nothing was proposed: in each episode, every rollout earned the same."
            return self._end(state, Ending.NO_SPREAD, sentence)
        proposal = self.proposer.propose(evidence)
        if proposal.failed:
            return self._end(state, Ending.PROPOSER_FAILED, f"The proposer failed. {proposal.note}")
        if not proposal.edits:
            return self._end(state, Ending.NOTHING_PROPOSED, f"Nothing was proposed. {proposal.note}")
        return state.changed(stage=Stage.GUARDING, edits=proposal.edits)

    def _guard(self, state: CycleState) -> CycleState:
        edits, rejected = guard(self.subject, state.edits, self.config.edit_budget)
        state = state.changed(edits=edits, rejected=rejected)
        if not edits:
            return self._end(state, Ending.ALL_REJECTED, "The guardrail rejected every edit.")
        return state.at_comparison(Stage.REHEARSING if self.config.rehearse else Stage.VALIDATING)

    def _after_rehearsal(self, state: CycleState, comparison: Comparison) -> CycleState:
        def can_stand(selection: Selection) -> bool:
            return not guard(self.subject, state.selected(selection), self.config.edit_budget)[1]

        if comparison.interval is None:
            return self._invalid(state, comparison, "rehearsal")
        state = state.changed(
            trials=(*state.trials, Rehearsal(selection=state.selection, comparison=comparison))
        )
        if selection := next_trial(state.trials, can_stand):
            return state.at_comparison(Stage.REHEARSING, selection)
        best = best_of(state.trials)
        if why := objection(best.comparison):
            reason = f"On the training users, with the best choice of edits, {why}."
            sentence = f"No edit was worth putting to the gate. {reason}"
            return self._end(state.narrowed_to((), "rehearsal", reason), Ending.ALL_REJECTED, sentence)
        reason = "On the training users, the other edits did at least as well without it."
        return state.narrowed_to(best.selection, "rehearsal", reason).at_comparison(Stage.VALIDATING)

    def _after_validation(self, state: CycleState, comparison: Comparison) -> CycleState:
        state = state.changed(validation=comparison)
        if comparison.interval is None:
            return self._invalid(state, comparison, "gate")
        if why := objection(comparison):
            reason = f"On {comparison.users:,} unseen users, {why}."
            sentence = f"The edits did not pass the gate. {reason}"
            return self._end(state.narrowed_to((), "gate", reason), Ending.FAILED_GATE, sentence)
        return state.at_comparison(Stage.REPORTING)

    def _after_report(self, state: CycleState, gain: Comparison) -> CycleState:
        """The gain is told as it comes. Were it a second gate, it would be too high on average.

        Only a loss of users still stops the edits, since no such rule may be proposed.
        """
        if gain.interval is None:
            return self._invalid(state, gain, "gate")
        if loss_of_users(gain):
            return self._after_validation(state, gain)
        edits = "One edit" if len(state.edits) == 1 else f"{len(state.edits)} edits"
        passed = "would have passed" if self.config.report_only else "passed"
        doubt = objection(gain)
        found = f"the gate's finding did not repeat: {doubt}" if doubt else f"the gain was {in_words(gain)}"
        sentence = f"{edits} {passed} the gate. On {gain.users:,} fresh users, {found}."
        return self._end(state, Ending.PASSED, sentence, gain)

    def _invalid(
        self, state: CycleState, comparison: Comparison, by: Literal["rehearsal", "gate"]
    ) -> CycleState:
        reason = f"This cycle is invalid: {objection(comparison)}."
        return self._end(state.narrowed_to((), by, reason), Ending.INVALID, reason)

    def _end(
        self, state: CycleState, ending: Ending, sentence: str, gain: Comparison | None = None
    ) -> CycleState:
        assert state.training is not None
        outcome = CycleOutcome(
            ending=ending,
            sentence=sentence.strip(),
            accepted=ending is Ending.PASSED and not self.config.report_only,
            training=state.training,
            contrasts=state.contrasts,
            edits=state.edits,
            rejected_edits=state.rejected,
            before=self.subject.playbook,
            after=applied(state.edits, self.subject.playbook),
            validation=state.validation,
            gain=gain,
        )
        return CycleState(stage=Stage.DONE, outcome=outcome)
