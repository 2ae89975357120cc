"""Which alerts a night raises. A quiet one raises none."""

from collections.abc import Iterator

from django.template.defaultfilters import pluralize

from oo_admin.alerts.selectors import was_raised
from oo_admin.alerts.services import raise_alert, send_ping
from simulations.nightly.findings import Fault, Findings, Reading
from simulations.nightly.models import Night, NightStatus
from simulations.nightly.regressions import fall_in_words
from simulations.records.config import with_audience

# What broke, and whether it is safe to run again.
ADVICE = {
    Fault.POLICY: "A policy broke, not the machinery. It is safe to run again once the policy works.",
    Fault.SCHEDULE: "The schedule asks for something that cannot run. Edit it; then it is safe to run again.",
    Fault.MACHINERY: "The machinery stopped, and no policy is known to be at fault. It is safe to run again.",
}
STALLED = (
    "No worker is taking its work, so it is the machinery and not a policy. "
    "Start a worker, and it goes on by itself."
)


def announce_stall(night: Night) -> None:
    subject = f"{night.schedule}: the night of {night.time} has stalled"
    raise_alert(f"{_key(night)} stalled", "stalled", subject, STALLED, night.get_absolute_url())


def had_stalled(night: Night) -> bool:
    return was_raised(f"{_key(night)} stalled")


def _key(night: Night) -> str:
    return f"night {night.pk} attempt {night.attempt}"


def announce(night: Night, findings: Findings, before: Findings | None, ends_failures: bool) -> None:
    """Call it in the transaction that closes the night. `before` is the previous good night."""
    key, url = _key(night), night.get_absolute_url()
    for kind, topic, subject, news in _news(night, findings, before, ends_failures):
        lines = [with_audience(news, findings.setup.audience) if findings.setup else news]
        lines += (f"Caveat: {caveat}" for caveat in findings.caveats)
        raise_alert(f"{key} {kind} {topic}", kind, f"{night.schedule}: {subject}", "\n".join(lines), url)
    if night.schedule.ping_url and not findings.fault and not findings.late:
        send_ping(f"{key} ping", night.schedule.ping_url)


def _news(
    night: Night, findings: Findings, before: Findings | None, ends_failures: bool
) -> Iterator[tuple[str, str, str, str]]:
    """Kind, topic, subject and body."""
    when = f"the night of {night.time}"
    if findings.fault:
        missed, invalid = night.status == NightStatus.MISSED, bool(findings.verdict)
        kind, fate = (
            ("missed", "was missed")
            if missed
            else ("invalid", "is invalid")
            if invalid
            else ("failed", "failed")
        )
        yield kind, "", f"{when} {fate}", f"{night.cause}\n{ADVICE[findings.fault]}"
        return
    if findings.late:
        return
    if ends_failures:
        yield (
            "recovery",
            "",
            "nights are running again",
            f"The night of {night.time} finished. {findings.headline}",
        )
    for reading in findings.readings:
        name = reading.name
        if name in findings.regressed:
            yield "regression", name, f"{name} has regressed", f"{fall_in_words(reading)}\n{reading.cause}"
        if name in findings.recovered:
            yield (
                "recovery",
                name,
                f"{name} has recovered",
                f"On {when}, {name} was back at its usual reward{' and retention' * bool(reading.staying)}.",
            )
        if name in findings.recommended and not _was_recommended(name, reading.streak, before):
            yield "recommendation", name, f"{name} is ready to promote", _case_for(reading)


def _case_for(reading: Reading) -> str:
    nights = f"{reading.streak} night{pluralize(reading.streak)}"
    case = f"{reading.name} beat the active policy {nights} in a row, and measurably harmed no persona."
    if reading.weakest and reading.weakest.mean < 0:
        case += f" A small harm to “{reading.weakest.persona}” is possible."
    pooled = reading.pooled_retention
    if pooled and pooled.interval and pooled.interval[0] < 0:
        case += f" Its retention could still be up to {-100 * pooled.interval[0]:.1f} points lower."
    if pooled and pooled.stay and pooled.stay.interval and pooled.stay.interval[0] < 0:
        case += f" It could still lose its users up to {-pooled.stay.interval[0]:.1f} rounds sooner."
    return case


def _was_recommended(name: str, streak: int, before: Findings | None) -> bool:
    return streak > 1 and before is not None and name in before.recommended
