"""Sound bodies for /serve, and Django's test client as its caller."""

from tests.harness.api import Caller

FEATURES = {"hour_of_day": 9, "is_overdue": False, "task_age_days": 2.5, "priority": 3}


def candidate(tip_id="t1", **features):
    return {
        "id": tip_id,
        "content": "Call",
        "source": "sim",
        "source_id": None,
        "features": FEATURES | features,
    }


def score_body(**changes):
    context = {"hour_of_day": 9, "day_of_week": 0}
    return {"user_id": "ada", "context": context, "candidates": [candidate()]} | changes


def reward_body(**changes):
    return {"user_id": "ada", "tip_id": "t1", "reward": 1.0, "day_of_week": 0, "features": FEATURES} | changes


class ServeCaller(Caller):
    """Paths start after `/serve`."""

    def __call__(self, method, path, body="", **headers):
        return super().__call__(method, f"http://testserver/serve{path}", body, **headers)

    def post(self, path, body, **headers):
        response = self("POST", path, body, **headers)
        assert response.status_code == 200, response.content
        return response.json()
