"""What to do next with an experiment."""

from oo_admin.figures import in_full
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
    report, candidates = state.latest, state.graduation_candidates()
    if not report.is_checked:
        if not state.finished:
            return f"Graduate nothing on this alone: the next round checks all visitors so far. {another}"
        rerun = "run oo-admin experiment analyze on its results files" if real else "run it again"
        return f"Graduate nothing on this alone: {rerun} to have it checked."
    if report.doubts:
        return "Find out how visitors were really assigned, then upload the results to a new experiment."
    if state.settings.outcome_cap != report.outcome_cap:
        return "These results are from before the cap was changed. Retry the fit, or save the cap again."
    if report.outliers:
        cap = in_full(report.outliers.suggested_cap)
        return (
            f"Check the extreme outcomes before you decide. If they are mistakes, cap the outcomes at {cap}."
        )
    if not candidates:
        if all(lift.not_yet and lift.not_yet.more_visitors == "no" for _, lift in report.waiting):
            return "Keep the control under this rule: more rounds are unlikely to change the answer."
        return "Keep the control for now, or start a larger experiment." if state.finished else another
    if report.disagrees:
        return "Judge the candidates by their observed lifts alone, and do not rely on the model’s figures."
    if all(each.stability < CREDIBLE_STABILITY for each in candidates):
        more = "A larger experiment would settle that." if state.finished else another
        return f"Who gains is not settled: the edges of the candidates’ segments still move. {more}"
    if real:
        return "Consider giving a candidate to its segment, if that is credible. Nothing ships by itself."
    return "Try the candidates on real visitors next: a simulation is only as true as its scenario."
