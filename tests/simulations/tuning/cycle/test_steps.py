from dataclasses import dataclass, replace

import numpy as np
import pytest

from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning.cycle.config import UserSet
from simulations.tuning.cycle.exploration import Exploring
from simulations.tuning.cycle.interfaces import Player
from simulations.tuning.cycle.records import Ending, Proposal
from simulations.tuning.cycle.rollouts import n_pieces, roll_out
from simulations.tuning.cycle.rule_subject import RuleSubject
from simulations.tuning.cycle.steps import Cycle, CycleState
from tests.simulations.tuning.cycle.setups import (
    PLANTED,
    PLANTED_RULE,
    Scripted,
    adding,
    config_of,
    scenario_of,
    tuned,
)

HARMFUL = "from 18:00, prefer overdue tasks"


@dataclass(frozen=True)
class Watched(RuleSubject):
    met: list

    def player(self, playbook, world, exploring):
        self.met.append((playbook, world.users.tolist()))
        return super().player(playbook, world, exploring)


class FailsForOneUser(Exploring):
    def choose(self, state, situation, eligible, noise):
        choice = self.base.choose(state, situation, eligible, noise)
        return replace(choice, ok=np.arange(len(choice.ok)) > 0)


class Failing(RuleSubject):
    def player(self, playbook, world, exploring):
        return Player(FailsForOneUser(super().player(playbook, world, exploring).policy))


def test_the_rehearsal_drops_a_bad_edit_and_the_gate_looks_once():
    config, bad = config_of(n_samples=2), "from 18:00, prefer tasks at least 14 days old"
    subject = Watched(config.policy, [])

    outcome = tuned(config, adding(bad, PLANTED_RULE), subject)

    assert (outcome.accepted, outcome.after) == (True, (PLANTED_RULE,))
    assert [(each.edit.rule, each.by) for each in outcome.rejected_edits] == [(bad, "rehearsal")]
    for which in (UserSet.VALIDATION, UserSet.REPORT):
        unseen = set(config.users(which).tolist())
        assert [rules for rules, users in subject.met if unseen & set(users)] == [(), (PLANTED_RULE,)]
    assert 0 < outcome.gain.difference != outcome.validation.difference


def test_a_cycle_stored_after_every_piece_ends_as_one_that_ran_through():
    config = config_of(n_samples=2, n_rounds=10, users_per_piece=120)
    subject, state = RuleSubject(config.policy), CycleState()
    pieces = [roll_out(config, subject, piece) for piece in range(n_pieces(config))]
    while state.outcome is None:
        advanced = Cycle(config, subject, adding(PLANTED_RULE), lambda: pieces).advance(state)
        state = CycleState.model_validate_json(advanced.model_dump_json())
    assert state.outcome.gain.users == 200
    assert state.outcome == tuned(config.model_copy(update={"users_per_piece": None}), adding(PLANTED_RULE))


@pytest.mark.parametrize(("rehearse", "by"), [(True, "rehearsal"), (False, "gate")])
def test_a_harmful_edit_leaves_the_playbook_alone(rehearse, by):
    outcome = tuned(config_of(n_samples=2, rehearse=rehearse), adding(HARMFUL))
    assert (outcome.accepted, outcome.edits, outcome.after, outcome.gain) == (False, (), (), None)
    assert [each.by for each in outcome.rejected_edits] == [by]


def test_the_gate_refuses_a_gain_that_harms_a_persona():
    scenario = scenario_of(most={"priority": 4}, many={"priority": 4}, few={"priority": -2})
    outcome = tuned(config_of(scenario=scenario, n_samples=2, rehearse=False), adding("prefer priority 3–4"))
    assert outcome.validation.interval[0] > 0
    assert outcome.ending is Ending.FAILED_GATE
    assert "harm to “few”" in outcome.sentence


def test_where_the_tip_changes_nothing_no_edit_passes():
    config = config_of(scenario=shipped_scenarios()["indifferent"], n_users=50, n_samples=2, rehearse=False)
    outcome = tuned(config, adding(PLANTED_RULE))
    assert (outcome.ending, outcome.validation.interval) == (Ending.FAILED_GATE, (0, 0))


def test_report_only_shows_what_would_have_passed():
    outcome = tuned(config_of(n_samples=2, report_only=True, rehearse=False), adding(PLANTED_RULE))
    assert (outcome.passed, outcome.accepted) == (True, False)
    assert "would have passed" in outcome.sentence


def test_with_no_spread_the_proposer_is_not_asked():
    flat = PLANTED.model_copy(update={"rewards": PLANTED.rewards.with_values([0.1] * 6)})
    proposer = adding(PLANTED_RULE)
    assert tuned(config_of(scenario=flat, n_users=10, n_samples=2), proposer).ending is Ending.NO_SPREAD
    assert proposer.shown == []


@pytest.mark.parametrize(("failed", "ending"), [(False, "nothing proposed"), (True, "proposer failed")])
def test_a_proposer_without_edits_is_quoted(failed, ending):
    outcome = tuned(config_of(n_users=2, n_samples=2), Scripted(Proposal(note="No luck.", failed=failed)))
    assert outcome.ending == ending
    assert outcome.sentence.endswith("No luck.")


@pytest.mark.parametrize("rehearse", [True, False])
def test_failed_decisions_make_a_cycle_invalid_and_never_a_pass(rehearse):
    config = config_of(n_users=50, n_samples=2, rehearse=rehearse)
    outcome = tuned(config, adding(PLANTED_RULE), Failing(config.policy))
    assert (outcome.ending, outcome.accepted, outcome.training.failures) == (Ending.INVALID, False, 2)
    assert "1 of 50 users" in outcome.sentence
