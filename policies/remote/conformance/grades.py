"""From what the trials saw to a report. What ignores the coin follows it half the time, whatever its bias."""

from scipy.stats import binom, fisher_exact

from policies.remote.call_log import CallFault, Latency
from policies.remote.conformance.probes import LESSONS, TIME_LIMIT_SECONDS, TRIALS, Observations
from policies.remote.conformance.report import Finding, Grade, Report

_LEVEL = 0.001
# For passing a service as keeping users apart: how often one with a single state may pass.
_APART_LEVEL = 0.01
# A service that learns gives at least this share of taught users their tip.
_LEARNER = 0.95
_QUICK_MS = 100


def report_on(seen: Observations) -> Report:
    speed = _speed(seen.log.score)
    if seen.failure:
        kind, sample = seen.failure
        failed = Finding(grade=Grade.FAILED, text=sample.message, exchange=sample)
        cut_short = Finding(grade=Grade.UNDECIDED, text="A failed call ended the check.")
        shape, picks = (cut_short, failed) if kind is CallFault.UNKNOWN_TIP else (failed, cut_short)
        return Report(shape=shape, picks=picks, learns=cut_short, apart=_leak(seen) or cut_short, speed=speed)

    scores, rewards = seen.log.score.count, seen.log.reward.count
    answers = f"Checked {scores:,} answers to score and {rewards:,} to reward."
    if seen.log.retries:
        answers += f" Calls that had to be repeated: {seen.log.retries:,}."
    leak = _leak(seen)
    learns = _learning(seen, is_shared=leak is not None)
    return Report(
        shape=Finding(grade=Grade.PASSED if rewards else Grade.UNDECIDED, text=answers),
        picks=Finding(grade=Grade.PASSED, text="Every pick was among the tips offered."),
        learns=learns,
        apart=leak or _separation(seen, learns),
        speed=speed,
    )


def _chance_of(followed: int, of: int) -> float:
    """That of following the coin at least so often, by luck."""
    return float(binom.sf(followed - 1, of, 0.5))


def _learning(seen: Observations, is_shared: bool) -> Finding:
    trials, followed = len(seen.trials), sum(each.user_followed for each in seen.trials)
    text = f"After {LESSONS} rewards, {followed} of {trials} users got the tip they liked; chance gives half."
    if _chance_of(followed, trials) < _LEVEL:
        return Finding(grade=Grade.PASSED, text=text)
    if is_shared:
        return Finding(grade=Grade.UNDECIDED, text=f"{text} Other users’ rewards may have drowned theirs.")
    if binom.cdf(followed, trials, _LEARNER) < _LEVEL:
        advice = "A fixed rule fails this too, as does a service that learns slowly or in batches."
        return Finding(grade=Grade.FAILED, text=f"{text} {advice}", exchange=seen.missed)
    return Finding(grade=Grade.UNDECIDED, text=text + _lack_of_time(seen))


def _leak(seen: Observations) -> Finding | None:
    moved = [each.scores_followed for each in seen.trials if each.scores_followed is not None]
    signs = {"picks": [each.stranger_followed for each in seen.trials], "scores": moved}
    for name, followed in signs.items():
        if _chance_of(sum(followed), len(followed)) < _LEVEL / len(signs):
            text = (
                f"A stranger’s {name} followed another user’s rewards in {sum(followed)} of {len(followed)} "
                "trials. Keep a separate state for each user_id."
            )
            return Finding(grade=Grade.FAILED, text=text, exchange=seen.leaked)
    return None


def _separation(seen: Observations, learns: Finding) -> Finding:
    """Finding no leak is not enough: taught users must measurably differ from strangers."""
    if learns.grade is not Grade.PASSED:
        return Finding(grade=Grade.UNDECIDED, text="No learning was seen, so none could be seen to leak.")
    trials = len(seen.trials)
    users = sum(each.user_followed for each in seen.trials)
    strangers = sum(each.stranger_followed for each in seen.trials)
    table = [[users, trials - users], [strangers, trials - strangers]]
    text = (
        f"The liked tip went to {users} of {trials} taught users, and to {strangers} of {trials} strangers."
    )
    if fisher_exact(table, alternative="greater").pvalue < _APART_LEVEL:
        return Finding(grade=Grade.PASSED, text=f"{text} A faint leak could still hide.")
    return Finding(grade=Grade.UNDECIDED, text=f"{text} That is too close to call.{_lack_of_time(seen)}")


def _speed(latency: Latency) -> Finding:
    count = latency.count
    if not count:
        return Finding(grade=Grade.UNDECIDED, text="No call was answered.")
    text = (
        f"Scoring took {latency.percentile_ms(50):g} ms at the median and {latency.percentile_ms(95):g} ms "
        f"at the 95th percentile, one call at a time. Quick is a median under {_QUICK_MS} ms."
    )
    # The median lies between the calls of this rank from either end.
    if rank := int(binom.ppf(_LEVEL, count, 0.5)):
        low, high = (latency.percentile_ms(100 * (each - 0.5) / count) for each in (rank, count + 1 - rank))
        if high and high < _QUICK_MS:
            return Finding(grade=Grade.PASSED, text=text)
        if low and low > _QUICK_MS:
            return Finding(grade=Grade.FAILED, text=f"{text} Runs will be slow, but no less sound.")
    return Finding(grade=Grade.UNDECIDED, text=f"{text} There were too few calls to be sure.")


def _lack_of_time(seen: Observations) -> str:
    done = len(seen.trials)
    return f" Only {done} of {TRIALS} trials fitted into {TIME_LIMIT_SECONDS} s." if done < TRIALS else ""
