"""What to do next with an experiment."""

from simulations.experiments.core.report import CREDIBLE_STABILITY
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.models import Source


def advise(state: ExperimentState, source: str) -> str:
    real = source == Source.REAL
    another = "Go on with the next round’s plan." if real else "Advance another round."
    if state.latest is None:
        if real:
            return "Assign visitors by the first round’s plan, then upload what they did."
        return "Advance one round to see the first estimates."
    candidates = state.graduation_candidates()
    if not candidates:
        if state.finished:
            return "Keep the control for now, or start a larger experiment."
        return another
    if all(each.stability < CREDIBLE_STABILITY for each in candidates):
        more = "A larger experiment would settle that." if state.finished else another
        return f"Who gains is not settled: the edges of the candidates’ segments still move. {more}"
    if real:
        return "Consider giving a candidate to its segment, if that is credible. Nothing ships by itself."
    return "Try the candidates on real visitors next: a simulation is only as true as its scenario."
