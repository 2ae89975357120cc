from django.contrib.admin.models import LogEntry

from policies.serving.models import Decision, UserState
from tests.harness.pages import csv_rows, words
from tests.harness.serving import reward_body, score_body


def test_the_log_filters_and_leaves_simulated_traffic_out(serve, staff_client):
    serve.post("/score", score_body(user_id="waits"))
    serve.post("/score", score_body())
    serve.post("/reward", reward_body())
    serve.post("/reward/egreedy", reward_body(user_id="alone"))
    serve.post("/reward", reward_body(user_id="sim-1"), **{"X-OO-Simulated": "1"})

    def users(page, query):
        return [row["User"] for row in csv_rows(staff_client.get(f"/serving/{page}/?format=csv&{query}"))]

    assert users("log", "") == ["alone", "ada", "waits"]
    assert users("log", "simulated=on") == users("users", "simulated=on") == ["sim-1"]
    assert users("log", "reward=alone") == users("users", "policy=egreedy-v1") == ["alone"]
    assert users("log", "reward=waiting") == ["waits"]
    assert users("log", "reward=joined") == users("users", "q=ADA") == ["ada"]
    assert users("log", "day=2001-01-01") == []
    for nonsense in ("log/?q=%00&day=x&policy=%00&sort=candidates", "users/?sort=mean_reward&page=1e99"):
        assert staff_client.get(f"/serving/{nonsense}").status_code == 200
    assert staff_client.get(f"/serving/log/{10**30}/").status_code == 404


def test_pages_show_weights_and_candidates_and_keep_ids_as_text(serve, staff_client):
    serve.post("/score", score_body(user_id="<i>ada"))
    serve.post("/reward", reward_body(user_id="<i>ada"))
    user, decision = (
        staff_client.get(model.objects.get().get_absolute_url()) for model in (UserState, Decision)
    )
    assert "Priority+0.272" in words(user)
    assert "t1 Picked" in words(decision)
    for page in (user, decision, staff_client.get("/serving/log/"), staff_client.get("/serving/users/")):
        assert "&lt;i&gt;ada" in page.text
        assert "<i>ada" not in page.text


def test_a_reset_is_confirmed_and_audited_and_forgets_one_user_of_one_policy(serve, staff_client):
    first = serve.post("/reward", reward_body()) and serve.get("/stats/ada")["theta"]
    state = UserState.objects.get()
    serve.post("/reward/egreedy", reward_body())
    url = f"{state.get_absolute_url()}reset/"
    assert "cannot be undone" in words(staff_client.get(url))
    staff_client.post(url)
    staff_client.post(url)
    assert (serve.get("/stats/ada")["theta"], serve.get("/stats/egreedy/ada")["pulls"]) == ([0] * 5, 1)
    assert LogEntry.objects.get(content_type__model="userstate").object_repr == "ada under linucb-v1"
    assert Decision.objects.count() == 2
    serve.post("/reward", reward_body())
    assert serve.get("/stats/ada")["theta"] == first


def test_a_policys_page_has_its_url_and_real_traffic(serve, staff_client):
    serve.post("/active/score", score_body())
    serve.post("/active/score", score_body(user_id="sim-1"), **{"X-OO-Simulated": "1"})
    page = words(staff_client.get("/policies/egreedy-v1/"))
    assert (
        "http://testserver/serve/policies/egreedy-v1 and, while it is active, http://testserver/serve/active"
        in page
    )
    assert "Users1 Rewards0" in page
    assert "/serve/" not in words(staff_client.get("/policies/oracle/"))
