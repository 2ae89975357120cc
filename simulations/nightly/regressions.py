"""A night held against the nights before it."""

from collections.abc import Sequence

from oo_admin.figures import number, percent
from simulations.nightly.changes import canary_change, cause_of_fall, settings_change, setup_changes
from simulations.nightly.findings import Findings, NightChange, Reading, Setup, Staying
from simulations.nightly.pooled_harm import pooled_retention, weakest_persona
from simulations.records.result import Outcome
from simulations.stats.estimate import Estimate
from simulations.stats.regression import NIGHTS_COMPARED, assess_fall


def judge(tonight: Findings, earlier: Sequence[Findings], nights_to_recommend: int) -> Findings:
    """`tonight` is as measured. `earlier` are the good nights before it that were not late, newest first."""
    setup = _setup(tonight)
    changes = list(setup_changes(setup, _setup(earlier[0]))) if earlier else []
    readings, regressed, recovered, notes = [], [], [], list(tonight.notes)
    for measured in tonight.readings:
        name = measured.name
        nights = [night for night in earlier if _is_comparable(night, setup, measured)]
        comparable = [reading for night in nights if (reading := night.reading(name))]
        reading, change = _held_against(measured, tonight, nights, comparable)
        contest = [
            then for night, then in zip(nights, comparable, strict=True) if _same_baseline(night, setup)
        ]
        pooled = [measured, *contest]
        reading = reading.model_copy(
            update={"weakest": weakest_persona(pooled), "pooled_retention": pooled_retention(pooled)}
        )
        readings.append(reading.model_copy(update={"streak": _streak(reading, setup, earlier)}))
        changes += filter(None, [settings_change(measured, earlier), change])

        was_down = bool(comparable) and comparable[0].is_down
        if (reading.is_down and not was_down) or (reading.keeps_fewer and not comparable[0].keeps_fewer):
            regressed.append(name)
        elif was_down and not reading.is_down:
            recovered.append(name)
        elif not comparable and earlier and any(each.name == name for each in earlier[0].in_regression):
            notes.append(f"{name} was in regression. After this change that can no longer be tested.")

    recommended = [
        each.name
        for each in sorted(readings, key=lambda each: -(each.difference or 0))
        if each.streak >= nights_to_recommend and not each.is_down
    ]
    found: dict[str, Sequence[object]] = {
        "readings": readings,
        "changes": changes,
        "regressed": regressed,
        "recovered": recovered,
        "recommended": recommended,
        "notes": notes,
    }
    judged = tonight.model_copy(update={field: tuple(each) for field, each in found.items()})
    return judged.model_copy(update={"headline": _headline(judged, first=not earlier)})


def _setup(night: Findings) -> Setup:
    if night.setup is None:
        raise ValueError("Only a night that was measured can be judged.")
    return night.setup


def _is_comparable(night: Findings, setup: Setup, now: Reading) -> bool:
    then = night.reading(now.name)
    return then is not None and then.settings == now.settings and _setup(night).world == setup.world


def _same_baseline(night: Findings, setup: Setup) -> bool:
    return _setup(night).baseline == setup.baseline


def _held_against(
    now: Reading, tonight: Findings, nights: Sequence[Findings], comparable: Sequence[Reading]
) -> tuple[Reading, NightChange | None]:
    change, trace = canary_change(now, comparable, sum(each.is_remote for each in tonight.readings))
    n_tests = len(tonight.readings) * (2 if now.staying else 1)
    found: dict[str, object] = {
        "canary": trace,
        "staying": now.staying and _staying_against(now.staying, comparable, n_tests),
    }
    # What it earned while it drove users away is no usual level, and no recovery.
    telling = [each for each in comparable if each.users > 1 and (each.in_regression or not each.keeps_fewer)]
    if fall := assess_fall(
        _estimate(now), [(_estimate(each), each.in_regression) for each in telling], n_tests
    ):
        found |= {
            "usual": fall.usual,
            "nights_compared": fall.nights,
            "p_value": fall.p_value,
            "detectable": fall.detectable,
            "in_regression": fall.in_regression,
        }
    reading = now.model_copy(update=found)
    if not reading.is_down:
        return reading, change
    known = comparable[0].cause if change is None else ""
    cause = known or cause_of_fall(now, change, nights[:NIGHTS_COMPARED])
    return reading.model_copy(update={"cause": cause}), change


def _staying_against(now: Staying, comparable: Sequence[Reading], n_tests: int) -> Staying:
    earlier = [each.staying for each in comparable if each.staying and each.staying.users > 1]
    fall = assess_fall(_share(now), [(_share(each), each.in_regression) for each in earlier], n_tests)
    if fall is None:
        return now
    return now.model_copy(
        update={"usual": fall.usual, "detectable": fall.detectable, "in_regression": fall.in_regression}
    )


def _share(staying: Staying) -> Estimate:
    """Its error is Agresti and Coull's, which is not zero on a night when nobody left."""
    size = staying.users + 4
    shrunk = (staying.share * staying.users + 2) / size
    error = (shrunk * (1 - shrunk) / size) ** 0.5
    return Estimate(staying.users, staying.share, error if staying.users > 1 else None)


def _estimate(reading: Reading) -> Estimate:
    return Estimate(reading.users, reading.mean, reading.standard_error)


def _streak(now: Reading, setup: Setup, earlier: Sequence[Findings]) -> int:
    """Good nights in a row on which it was better, harming nobody, in the same contest."""
    harms = now.harmed or (now.weakest and now.weakest.is_harm)
    loses = now.pooled_retention and now.pooled_retention.is_loss
    if now.standing is not Outcome.BETTER or harms or loses or not now.can_ship:
        return 0
    if not earlier or not _is_comparable(earlier[0], setup, now):
        return 1
    before = earlier[0].reading(now.name)
    return 1 + (before.streak if before and _same_baseline(earlier[0], setup) else 0)


def fall_in_words(reading: Reading) -> str:
    falls = []
    if (staying := reading.staying) and staying.in_regression:
        falls.append(f"keeps {percent(staying.share)} of its users, down from {percent(staying.usual)}")
    if reading.in_regression:
        falls.append(f"earns {number(reading.mean)} reward per tip, down from {number(reading.usual)}")
    return f"{reading.name} {', and '.join(falls)}."


def _headline(night: Findings, first: bool) -> str:
    parts = []
    for reading in night.in_regression:
        lead = "Regression" if reading.name in night.regressed else "Still in regression"
        parts.append(f"{lead}: {fall_in_words(reading)}")
    parts += [f"{name} has recovered." for name in night.recovered]
    parts += [change.text for change in night.changes]
    if not parts:
        parts.append("The first good night: nothing to compare it with yet." if first else "Nothing changed.")
    if night.recommended:
        parts.append(f"{night.recommended[0]} is ready to promote.")
    return " ".join(parts)
