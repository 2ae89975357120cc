"""What a run's config alone says of its verdict. It needs no database."""

from collections.abc import Iterable, Iterator

from simulations.records.config import RunConfig, with_audience
from simulations.records.result import Outcome, Verdict
from simulations.runs.circularity import seen_the_exam
from simulations.stats.verdict import listed


def with_caveats(verdict: Verdict, config: RunConfig, caveats: Iterable[str]) -> Verdict:
    """And with whom it is about."""
    is_invalid = verdict.outcome is Outcome.INVALID
    sentence = verdict.sentence if is_invalid else with_audience(verdict.sentence, config.audience)
    return verdict.model_copy(update={"sentence": sentence, "caveats": tuple(caveats)})


def config_caveats(config: RunConfig) -> Iterator[str]:
    remote = [policy.name for policy in config.policies[1:] if not policy.is_local]
    if config.history_rounds and remote:
        yield (
            f"{listed(remote)} started without the users’ history, as after a real promotion: a remote "
            "policy cannot learn from the picks of another. The verdict includes that cost."
        )
    yield from seen_the_exam(config.policies, config.scenario, config.seed)
