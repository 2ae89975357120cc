"""What must be said with a verdict: whom it is about, and every reason to doubt it.

Both are added as a verdict is read, so that they hold for stored runs and follow what is found later.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from policies.algorithms.catalog import PolicySpec
from policies.remote.conformance.selectors import address_of, failed_parts
from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.runs.config_caveats import config_caveats, with_caveats
from simulations.stats.verdict import listed

# By the part of a conformance report. Speed is missing, since it does not bear on a verdict.
_FAILURES = {
    "apart": "The intervals assume too much: the service behind {names} failed its conformance check, since "
    "it lets one user’s rewards change what others get. They may be too narrow, and the verdict too sure.",
    "learns": "The service behind {names} failed its conformance check, since it did not learn a planted "
    "preference. Unless it is a fixed rule, it is broken or learns later than a simulation can show.",
    "shape": "The service behind {names} failed its conformance check, since a call got no sound answer. "
    "It may not behave as it did here.",
    "picks": "The service behind {names} failed its conformance check, since it picked a tip that was not "
    "offered. It may not behave as it did here.",
}


def qualified(verdict: Verdict, config: RunConfig) -> Verdict:
    """A verdict as it is stored or computed, made fit to show."""
    return with_caveats(verdict, config, caveats_of(config))


def caveats_of(config: RunConfig) -> tuple[str, ...]:
    """Every kind is gathered here, and `may_have_caveats` must allow for each."""
    return (*failed_checks(config.policies), *config_caveats(config))


def may_have_caveats(config: RunConfig) -> bool:
    """Now or later. It is stored with a run, so that lists need not read the configs of the others."""
    return not all(policy.is_local for policy in config.policies) or any(config_caveats(config))


def failed_checks(policies: Iterable[PolicySpec]) -> Iterator[str]:
    names = defaultdict(list)
    for policy in policies:
        if policy.remote:
            names[address_of(policy.remote)].append(policy.name)
    for address, served in names.items():
        failed = failed_parts(address)
        yield from (text.format(names=listed(served)) for part, text in _FAILURES.items() if part in failed)
