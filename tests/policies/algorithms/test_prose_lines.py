import pytest

from policies.algorithms.prose import prose_problem

STANDING = ("In the evening, prefer short errands.", "from 20:00, avoid overdue tasks")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Pick short errands, in the evening", "repeats"),
        ("In the evening, never avoid short errands!", "repeats"),
        ("After 20, avoid tasks that are overdue", "repeats"),
        ("In the evening, don’t show short errands.", "contradicts"),
        ("Prefer overdue tasks.", "contradicts"),
        ("If the Persona is an owl, pick late tasks.", "cannot see"),
        ("For user_id u3, pick the first.", "cannot see"),
        ("Would you like to do this one?", "question"),
        ("When unsure, ask the user which they want.", "question"),
        ("Ask a clarifying question first.", "question"),
        ("One line.\nAnd another.", "one line"),
        ("...", "one line"),
        ("a" * 301, "300 characters"),
    ],
)
def test_a_line_is_refused_with_its_reason(line, reason):
    assert reason in prose_problem(line, STANDING)


@pytest.mark.parametrize(
    "line",
    [
        "In the morning, avoid short errands.",
        "Prefer a task the user can finish quickly, judging by its title.",
        "Prefer tasks whose title starts with “Ask”.",
        "on weekends, prefer priority 1–2",
    ],
)
def test_other_advice_may_stand(line):
    assert prose_problem(line, STANDING) is None


def test_a_full_playbook_takes_no_more():
    assert "at most 20" in prose_problem("One more.", [f"Line {number}." for number in range(20)])
