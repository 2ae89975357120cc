"""Default tuning cycles: how long one takes, and what they find over many seeds."""

from collections.abc import Iterator, Sequence

from benchmarks.bench import Bench, oo_admin
from benchmarks.processes import one_core
from benchmarks.report import Row
from oo_admin.figures import signed
from simulations.records.result import Comparison
from tests.simulations.tuning.cycle.setups import DEFAULT, PLANTED_RULE, config_of, run_on_a_new_seed, tuned

_TARGET_SECONDS = 30
_DEFAULT_SEED, _FIRST_SEED = 42, 100
_N_SEEDS = {"priority-first": 10, "random": 5, "egreedy-v1": 5}


def default_cycle(bench: Bench) -> Iterator[Row]:
    """As a whole `oo-admin tune` process on one core."""
    home = bench.home
    smaller = ["--n-users=100"] if bench.quick else []
    for policy in ("random",) if bench.quick else _N_SEEDS:
        with one_core():
            process = oo_admin(home, "tune", f"--policy={policy}", *smaller)
        yield Row(
            f"a default tuning cycle for {policy}, whole process",
            f"{process.seconds:.1f} s, {process.peak_mb:.0f} MB",
            f"under {_TARGET_SECONDS} s",
            process.seconds < _TARGET_SECONDS,
        )


def findings(bench: Bench) -> Iterator[Row]:
    n_users = 100 if bench.quick else None
    for policy, n_seeds in _N_SEEDS.items():
        seeds = [_DEFAULT_SEED, *(_FIRST_SEED + each for each in bench.repeats(n_seeds))]
        configs = [config_of(policy, scenario=DEFAULT, n_users=n_users, seed=seed) for seed in seeds]
        accepted = [(config, outcome) for config in configs if (outcome := tuned(config)).accepted]
        missed = sorted(set(seeds) - {config.seed for config, _ in accepted})
        yield Row(f"{policy}: accepted", f"{len(accepted)} of {len(seeds)}; not on seeds {missed}")
        if accepted:
            runs = [run_on_a_new_seed(config, outcome) for config, outcome in accepted]
            yield Row(f"{policy}: reported gain", _in_short([outcome.gain for _, outcome in accepted]))
            yield Row(f"{policy}: a run on a new seed", _in_short(runs))

    outcomes = [tuned(config_of(n_users=n_users, seed=_FIRST_SEED + each)) for each in bench.repeats(20)]
    found = sum(PLANTED_RULE in outcome.after for outcome in outcomes)
    alone = sum(outcome.after == (PLANTED_RULE,) for outcome in outcomes)
    yield Row(
        "a planted rule recovered", f"{found} of {len(outcomes)}, {alone} alone", "18 of 20", found >= 18
    )


def _in_short(comparisons: Sequence[Comparison]) -> str:
    gains = [each.difference for each in comparisons if each.difference is not None]
    better = sum(each.outcome == "better" for each in comparisons)
    harmful = sum(bool(each.harmed_personas) for each in comparisons)
    return (
        f"{signed(min(gains))} to {signed(max(gains))}; {better} above zero, {harmful} with a persona harmed"
    )
