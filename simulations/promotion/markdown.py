"""A promotion as a Markdown decision record."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from oo_admin.figures import number, percent, signed
from policies.algorithms.catalog import PolicySpec
from policies.descriptions import quoted
from policies.remote.conformance.selectors import address_of
from simulations.promotion.evidence import Evidence
from simulations.promotion.models import Promotion
from simulations.records.result import Comparison, Interval, PersonaEffect

# The last character of each match is escaped: inline syntax, bare addresses, and what opens a block.
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#$@{}]|:(?=[^\s\d])|www\.|^[-+=](?!\d)|^\d+[.)](?!\d)", re.IGNORECASE)


def as_text(text: str) -> str:
    """One line that renders as the words themselves."""
    return _SYNTAX.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", " ".join(text.split()))


def decision_record(promotion: Promotion) -> str:
    return "\n\n".join(_blocks(promotion)) + "\n"


def _blocks(promotion: Promotion) -> Iterator[str]:
    yield f"# Decision record {promotion.pk}: {as_text(str(promotion))}"
    facts = [
        f"Decided by {promotion.decided_by} on {_moment(promotion.decided_at)}",
        f"From {_described(promotion.previous.spec)}",
        f"To {_described(promotion.policy.spec)}",
    ]
    if promotion.undoes_id:
        facts.append(f"Undoes record {promotion.undoes_id}")
    if rollback := getattr(promotion, "rollback", None):
        facts.append(f"Rolled back by {rollback.decided_by} on {_moment(rollback.decided_at)}")
    yield _list(facts)
    if promotion.reason:
        yield "## Reason"
        yield "\n>\n".join(f"> {as_text(line)}" for line in promotion.reason.splitlines() if line.strip())
    if promotion.evidence:
        yield from _evidence(promotion.evidence)


def _evidence(evidence: Evidence) -> Iterator[str]:
    config, verdict = evidence.config, evidence.verdict
    if evidence.shortfalls:
        yield "## Why a reason was needed"
        yield _list(evidence.shortfalls)
    yield "## Evidence"
    yield as_text(verdict.sentence)
    if evidence.sharing_state:
        yield as_text(
            "The intervals assume too much: a conformance check found that the service behind "
            f"{', '.join(evidence.sharing_state)} lets one user’s rewards change what others get."
        )
    if verdict.comparisons:
        difference = f"Reward per tip against {verdict.baseline}"
        yield _table(
            ["Challenger", "Verdict", difference, f"{percent(verdict.level)} interval", "Users", "Left out"],
            map(_comparison_row, verdict.comparisons),
        )
    if (comparison := evidence.comparison) and comparison.personas:
        yield "## Who is hurt"
        harmed = ", ".join(comparison.harmed_personas) or "no persona measurably"
        yield as_text(f"{evidence.subject} harms {harmed}.")
        yield _table(
            ["Persona", "Effect", "Reward per tip", "Interval", "Users"],
            map(_persona_row, comparison.personas),
        )
        if evidence.absent_personas:
            yield as_text(f"The run says nothing about {', '.join(evidence.absent_personas)}.")
    yield "## The run"
    yield _list(
        [
            f"{evidence.run_name} ({evidence.run_id})",
            *([f"Finished on {_moment(evidence.finished_at)}"] if evidence.finished_at else []),
            f"Scenario {config.scenario.name}, seed {config.seed}, engine version {config.engine_version}",
            f"Users: {config.n_users:,}; rounds: {config.n_rounds:,}; tasks: {config.tasks_per_round}",
            f"The run is {config.judge.description}",
            f"Smallest difference that matters: {config.min_effect:g} reward per tip",
            *map(_described, config.policies),
        ]
    )


def _comparison_row(each: Comparison) -> list[str]:
    outcome = each.role or each.outcome
    users = [number(each.users), number(each.affected_users)]
    return [each.challenger, outcome, signed(each.difference), _range(each.interval), *users]


def _persona_row(each: PersonaEffect) -> list[str]:
    unclear = "no clear change" if each.reward.interval else "too few users"
    effect = "harmed" if each.harmed else "helped" if each.helped else unclear
    return [each.persona, effect, signed(each.reward.mean), _range(each.reward.interval), number(each.users)]


def _described(spec: PolicySpec) -> str:
    return _base(spec) + (f" with the playbook {quoted(spec.playbook)}" if spec.playbook else "")


def _base(spec: PolicySpec) -> str:
    if spec.remote:
        return f"{spec.name} (the service at {address_of(spec.remote)})"
    features = [f"{spec.feature_set} features"] if spec.feature_set else []
    parameters = [f"{name} = {value}" for name, value in spec.parameters.items()]
    return f"{spec.name} ({', '.join([spec.algorithm, *features, *parameters])})"


def _range(interval: Interval | None) -> str:
    return f"{signed(interval[0])} to {signed(interval[1])}" if interval else "no interval"


def _moment(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {as_text(item)}" for item in items)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(as_text, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "| --- " * len(header) + "|", *lines[1:]])
