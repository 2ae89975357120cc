from random import Random

import pytest

from policies.remote.client import PolicyClient
from policies.remote.conformance import probes
from policies.remote.conformance.grades import report_on
from policies.remote.conformance.probes import TRIALS, Observations, Probe, Prober
from policies.remote.service import read_service
from tests.harness.policy_service import PolicyService, Reply


def check(url, **options):
    seen = Observations()
    with PolicyClient(read_service(url, **options)) as client:
        experiment = Prober(client, seen, Random(0))
        while not seen.is_complete:
            experiment.add_trial()
    return report_on(seen)


def grades(report):
    return " ".join(finding.grade for _, finding in report.rows[:4])


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({}, "passed passed passed passed"),
        ({"learns": False}, "passed passed failed undecided"),
        ({"picks_worst": True}, "passed passed failed undecided"),
        ({"unknown_tip": True}, "undecided failed undecided undecided"),
        ({"refuses_rewards": True}, "failed undecided undecided undecided"),
    ],
)
def test_each_fault_fails_its_own_check_and_shows_the_exchange(fault, expected):
    with PolicyService(**fault) as service:
        report = check(service.url)

    assert grades(report) == expected
    assert all(call.user_id.startswith("sim-") for call in service.calls)
    for _, finding in report.rows[:4]:
        if finding.grade == "failed":
            assert "sim-" in finding.exchange.request
            assert finding.exchange.response


def test_one_state_for_all_is_found_even_when_a_long_history_fixes_the_pick():
    with PolicyService(shared_state=True) as service:
        service.rewards["everyone"] += [(4, 0.5), (1, -0.5)] * 500
        report = check(service.url)

    assert grades(report) == "passed passed undecided failed"
    assert "scores" in report.apart.text


def test_a_service_too_slow_for_the_time_limit_is_undecided(monkeypatch):
    monkeypatch.setattr(probes, "TIME_LIMIT_SECONDS", 0.2)
    with PolicyService(latency=0.05) as service:
        report = check(service.url)

    assert len(service.calls) <= 4
    assert [report.learns.grade, report.apart.grade, report.speed.grade] == ["undecided"] * 3


def test_an_echoed_token_is_not_in_the_report():
    with PolicyService(intercept=lambda call: Reply(400, call.headers)) as service:
        report = check(service.url, token="very-secret")

    assert "Authorization" in report.shape.exchange.response
    assert "very-secret" not in report.model_dump_json()


@pytest.mark.parametrize(
    ("seconds", "grade"), [([0.02], "passed"), ([0.3], "failed"), ([0.02, 0.3], "undecided")]
)
def test_speed_is_decided_only_when_the_median_is_clearly_on_one_side(seconds, grade):
    seen = Observations()
    for each in seconds * 50:
        seen.log.score.add(each)
    assert report_on(seen).speed.grade == grade


@pytest.mark.study
def test_the_rules_seldom_err():
    random = Random(0)

    def reports(user, stranger):
        def trial():
            user_followed, stranger_followed, scores = (random.random() < p for p in (user, stranger, 0.5))
            return Probe(
                user_followed=user_followed, stranger_followed=stranger_followed, scores_followed=scores
            )

        return [report_on(Observations(trials=[trial() for _ in range(TRIALS)])) for _ in range(1000)]

    # With ε = 0.1 a pick between two tips is right 95% of the time, and the majority of three 99.3%.
    assert sum(each.learns.grade == each.apart.grade == "passed" for each in reports(0.993, 0.5)) >= 985
    assert sum(each.learns.grade == "failed" for each in reports(0.5, 0.5)) >= 995
    assert sum(each.apart.grade == "passed" for each in reports(0.85, 0.85)) <= 10


@pytest.mark.drill
@pytest.mark.parametrize("suffix", ["", "/egreedy"])
def test_the_console_s_own_policies_are_not_failed(console, suffix):
    token = console.run("token", "admin").stdout.strip()
    report = check(f"{console.url}/serve", token=token, suffix=suffix)

    assert grades(report).startswith("passed passed passed")
    assert report.apart.grade != "failed"
