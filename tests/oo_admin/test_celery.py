import signal

import pytest

from tests.harness.console import Console
from tests.harness.programs import oo_admin, wait_until
from tests.harness.redis_server import RedisServer

# A worker logs the name of a task that it does not know, which shows that the message reached it.
PUBLISH = ["shell", "--verbosity=0", "-c", "from oo_admin.celery import app; app.send_task('unheard.of')"]


def assert_worker_hears(console):
    published = console.run(*PUBLISH)
    assert (published.returncode, published.stderr) == (0, "")
    wait_until(lambda: "unregistered task of type 'unheard.of'" in console.output, "the worker to get it")


def test_a_message_reaches_the_worker_through_the_embedded_broker(console):
    assert_worker_hears(console)


@pytest.mark.drill
def test_a_message_reaches_the_worker_through_redis(tmp_path):
    with RedisServer(tmp_path) as redis, Console(tmp_path, env={"REDIS_URL": redis.url}) as console:
        assert_worker_hears(console)
    assert not (tmp_path / "queue").exists()


@pytest.mark.drill
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "frozen"])
def test_publishing_fails_rather_than_hangs_when_redis_is_away(tmp_path, fault):
    with RedisServer(tmp_path) as redis:
        redis.process.send_signal(fault)
        published = oo_admin(*PUBLISH, home=tmp_path, env={"REDIS_URL": redis.url}, timeout=30)
    assert "kombu.exceptions.OperationalError" in published.stderr


@pytest.mark.drill
def test_redis_over_tls_must_have_a_trusted_certificate_for_its_name(tmp_path):
    def publish(url):
        return oo_admin(*PUBLISH, home=tmp_path, env={"REDIS_URL": url}).stderr

    with RedisServer(tmp_path, tls=True) as redis:
        trusting = f"{redis.url}?ssl_ca_certs={redis.certificate}"
        assert publish(trusting) == ""
        assert "certificate verify failed" in publish(redis.url)
        assert "Hostname mismatch" in publish(trusting.replace("127.0.0.1", "localhost"))
        assert publish(f"{redis.url}?ssl_cert_reqs=none") == ""
