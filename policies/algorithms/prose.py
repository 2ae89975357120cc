"""The playbook of a language model: lines of prose that are added to its prompt.

Code cannot understand prose. These checks go by the words, and catch only the plain cases.
"""

import re
from collections.abc import Sequence

from policies.algorithms.playbook import MAX_RULES, conflict
from policies.algorithms.rule_text import MAX_LENGTH, RuleError, parse_rule

# A model reads titles and is told of rewards, so prose may name those, unlike a rule.
_FORBIDDEN = re.compile(r"(?<![a-z])(personas?|(?:user|task|tip)(?:['’]s)?[ _-]?ids?|seeds?|luck)(?![a-z])")
_QUESTION = re.compile(
    r"[?？]|\b(?:ask|asking|consult|(?:check|confirm|clarify) with) (?:the |each )?(?:user|person|them)\b"
    r"|\bask (?:\w+ ){0,2}(?:questions?|clarification|confirmation)\b"
)
_AGAINST = re.compile(r"\b(?:avoid|skip|never|do not|don['’]t)\b")
_FILLER = re.compile(
    r"\b(?:prefer|favou?r|pick|choose|show|always|please|an?|the|any|that|is|are|tasks?|tips?|candidates?)\b"
)


def prose_problem(line: str, others: Sequence[str]) -> str | None:
    """Why `line` cannot stand beside `others`, if that is so."""
    if len(line) > MAX_LENGTH or not line.isprintable() or not re.search(r"\w", line):
        return f"It must be one line of words, of at most {MAX_LENGTH} characters."
    if len(others) >= MAX_RULES:
        return f"A playbook has at most {MAX_RULES} lines."
    if forbidden := _FORBIDDEN.search(line.casefold()):
        return f"It names “{forbidden[1]}”, which a policy cannot see."
    if _QUESTION.search(line.casefold()):
        return "It asks a question. A policy only picks tips, and nobody would answer."
    return next(filter(None, (_clash(line, other) for other in others)), None)


def _clash(line: str, other: str) -> str | None:
    try:
        return conflict(parse_rule(line), [parse_rule(other)])
    except RuleError:
        (mine, is_against), (theirs, other_is_against) = _gist(line), _gist(other)
    if mine != theirs:
        return None
    return f"It {'repeats' if is_against == other_is_against else 'contradicts'} “{other}”."


def _gist(line: str) -> tuple[list[list[str]], bool]:
    """What the line is about, as its clauses in any order, and whether it advises against that."""
    rest, n_negations = _AGAINST.subn("", line.casefold())
    clauses = (re.findall(r"\w+", clause) for clause in _FILLER.sub("", rest).split(","))
    return sorted(filter(None, clauses)), n_negations % 2 == 1
