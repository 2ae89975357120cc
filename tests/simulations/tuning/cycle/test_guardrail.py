import pytest

from simulations.tuning.cycle.guardrail import applied, guard
from simulations.tuning.cycle.records import Edit
from simulations.tuning.cycle.rule_subject import RuleSubject
from tests.simulations.tuning.cycle.setups import add, config_of

FIRST, SECOND = "from 20:00, avoid overdue tasks", "on weekends, prefer priority 1–2"
SUBJECT = RuleSubject(config_of(rules=(FIRST, SECOND)).policy)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (add("be nicer"), "“prefer” or “avoid”"),
        (add("prefer priority 4 for this persona"), "cannot use “persona”"),
        (add(FIRST), "repeats"),
        (add("after 21, prefer tasks that are not overdue"), "repeats"),
        (add("prefer overdue tasks"), "contradicts"),
        (Edit(kind="delete", old="prefer priority 4"), "no rule “prefer priority 4” to delete"),
    ],
)
def test_a_bad_edit_is_rejected_with_its_reason(edit, reason):
    kept, [rejected] = guard(SUBJECT, [edit], 4)
    assert kept == ()
    assert reason in rejected.reason


def test_an_edit_is_judged_against_those_before_it_and_the_budget():
    edits = [
        Edit(kind="replace", old=FIRST, rule="prefer overdue tasks"),
        add("avoid overdue tasks"),
        Edit(kind="delete", old=SECOND),
        add("prefer priority 4"),
    ]
    kept, rejected = guard(SUBJECT, edits, 3)
    assert applied(kept, SUBJECT.playbook) == ("prefer overdue tasks",)
    assert "contradicts" in rejected[0].reason
    assert rejected[1].reason == "It is edit 4, and the budget is 3."
