"""What to do next with an experiment."""

from simulations.experiments.core.state import State
from simulations.experiments.models import Source


def advise(state: State, source: str) -> str:
    real = source == Source.REAL
    if state.latest is None:
        if real:
            return "Assign visitors by the first round’s plan, then upload what they did."
        return "Advance one round to see the first estimates."
    if state.has_graduation_candidate():
        if not real:
            return "Try the candidates on real visitors next: a simulation is only as true as its scenario."
        if state.confidence == "high":
            return "Consider giving each candidate to its segment. Nothing ships by itself."
        return (
            "The segments still move between refits, so check who is in one before you act on its candidate."
        )
    if state.finished:
        return "The schedule has ended with nothing ready. Keep the control, or start a larger experiment."
    return "Nothing is ready yet. " + (
        "Go on with the next round’s plan." if real else "Advance another round."
    )
