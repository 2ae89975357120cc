"""The runs and the sweep that a trained policy's page offers, as links to their forms."""

from dataclasses import dataclass

from django.urls import reverse

from policies.algorithms.catalog import PolicySpec
from policies.algorithms.terms import parse_term
from policies.selectors import active_version
from simulations.records.scenario import Scenario
from simulations.runs.choices import available_scenarios
from simulations.runs.circularity import trained_in, unseen_seed
from simulations.runs.freezing import RunRequest, why_unfit


@dataclass(frozen=True)
class NextSteps:
    """None where no stored scenario suits."""

    compare: str | None
    compare_elsewhere: str | None  # on a population that it was not trained on
    sweep: str | None


def _can_tell(spec: PolicySpec, scenario: Scenario) -> bool:
    """Whether the policy can run there, knows some of its levels, and reads something that its users mind."""
    if why_unfit(spec, scenario):
        return False
    features, reads = scenario.feature_list, spec.reads
    if any(
        each.levels and not {*each.level_names} & {*features[name].level_names}
        for name, each in reads.items()
    ):
        return False
    terms = (parse_term(term, features) for persona in scenario.personas for term in persona.terms)
    return any(factor.of_task and factor.feature in reads for term in terms for factor in term.factors)


def next_steps(spec: PolicySpec) -> NextSteps:
    fitting = [each for each in available_scenarios().values() if _can_tell(spec, each)]
    others = [each for each in fitting if not trained_in([spec], each)]
    own = spec.origin.simulated.scenario if spec.origin and spec.origin.simulated else None
    first = next((each for each in fitting if each.name == own), next(iter(fitting), None))

    def link(route: str, field: str, scenario: Scenario | None) -> str | None:
        if scenario is None:
            return None
        seed = unseen_seed([spec, active_version().spec], scenario, RunRequest().seed)
        return reverse(route, query={field: spec.name, "scenario": scenario.name, "seed": seed})

    return NextSteps(
        compare=link("runs:new", "challengers", first),
        compare_elsewhere=link("runs:new", "challengers", next((s for s in others if s is not first), None)),
        sweep=link("sweeps:new", "policy", first),
    )
