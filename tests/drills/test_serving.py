"""Rewards that race through real web processes, on each database."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness.console import Console
from tests.harness.postgres_server import PostgresServer
from tests.harness.serving import reward_body

pytestmark = pytest.mark.drill


@pytest.fixture(params=["sqlite", "postgres"])
def env(request):
    if request.param == "sqlite":
        yield {}
    else:
        with PostgresServer() as server:
            yield {"DATABASE_URL": server.url}


def test_200_concurrent_rewards_count_200_and_a_repeated_key_once(tmp_path, env):
    with Console(tmp_path, workers=1, env=env) as console:
        options = {
            "auth": ("", console.run("token", "admin").stdout.strip()),
            "timeout": 60,
            "trust_env": False,
        }
        with httpx.Client(base_url=f"{console.url}/serve", limits=httpx.Limits(), **options) as http:

            def pulls_after_200(user_id, headers):
                def send(_):
                    return http.post(
                        "/reward", json=reward_body(user_id=user_id), headers=headers
                    ).status_code

                with ThreadPoolExecutor(200) as pool:
                    assert set(pool.map(send, range(200))) == {200}
                return http.get(f"/stats/{user_id}").json()["pulls"]

            assert pulls_after_200("each", {}) == 200
            assert pulls_after_200("once", {"Idempotency-Key": "k"}) == 1
