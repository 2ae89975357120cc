from oo_admin.jobs.execution import execute_here
from policies.selectors import active_version, version_named
from policies.services import set_active
from simulations.promotion.proposals import propose
from simulations.runs.ml_url import send_to_service
from simulations.runs.requests import freeze
from simulations.runs.services import start_run
from tests.harness.pages import words
from tests.harness.policies import registered
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run
from tests.harness.sweeps import confirmed_sweep


def test_the_page_lists_a_policys_own_verdicts_and_its_copies_but_no_lookalike(staff_client):
    for name in ("a.b", "a-b", "a.b2"):
        registered(name)
    run = finished_run(policies=["a.b", "random", "a.b@twin"])
    finished_run(policies=["a-b", "a.b2"])
    ((listed, (first, twin)),) = staff_client.get("/policies/a.b/").context["runs"]
    assert listed == run
    assert first.is_baseline
    assert twin.comparison == run.stored_result.result.verdict.comparisons[1]
    assert not twin.altered


def test_a_run_sent_to_a_service_is_no_evidence_on_the_local_policies_of_the_same_names(staff_client):
    config = freeze({"policies": ["egreedy-v1", "linucb-v1", "random"], "n_users": 4, "n_rounds": 2})
    with PolicyService() as service:
        run = start_run(send_to_service(config, service.url), here=True)
        execute_here(run.job)
    page = words(staff_client.get("/policies/linucb-v1/"))
    assert "A service answered as linucb-v1" in page
    assert "against egreedy-v1, answered" not in page
    assert "against egreedy-v1, answered by a service" in words(staff_client.get("/policies/random/"))
    assert staff_client.get(run.get_absolute_url()).context["unregistered"] == ["egreedy-v1", "linucb-v1"]
    proposal = propose(run, "linucb-v1")
    assert "did not run with the active policy’s settings" in " ".join(proposal.evidence.shortfalls)
    assert (proposal.candidate.name, proposal.candidate.version) == ("linucb-v1-remote", None)


def test_the_forms_start_from_the_active_policy(staff_client):
    set_active(registered(), active_version())
    for url in ("/runs/new/", "/sweeps/new/"):
        assert staff_client.get(url).context["form"]["baseline"].value() == "mine"


def test_a_swept_setting_is_left_out_of_the_run_form_until_it_is_registered(staff_client):
    sweep = confirmed_sweep({"epsilon": "0.35"})
    run_url = sweep.confirmation.get_absolute_url()
    page = staff_client.get(run_url)
    assert "but without egreedy-v1@epsilon-0.35" in page.text
    assert "challengers=&" in page.context["prefill"]
    assert "with other settings" in staff_client.get("/policies/egreedy-v1/").text

    page = staff_client.get(sweep.get_absolute_url())
    assert "Register as a policy" in page.text
    url = page.context["register_url"]
    staff_client.post(url, {field.name: field.value() for field in staff_client.get(url).context["form"]})
    assert version_named("egreedy-v2").spec.parameters["epsilon"] == 0.35
    assert "challengers=egreedy-v2&" in staff_client.get(run_url).context["prefill"]
