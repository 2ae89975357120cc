import signal
import socket
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.harness.console import Console, still_running
from tests.harness.programs import oo_admin, wait_until


def get(console, path="/admin/login/", **headers):
    with build_opener(ProxyHandler({})).open(
        Request(console.url + path, headers=headers), timeout=60
    ) as reply:
        return reply.status


def test_a_first_start_prints_a_password_serves_and_stops_cleanly(tmp_path):
    with Console(tmp_path, password=None, workers=1) as console:
        assert console.output.count("shown only once") == 1
        assert get(console) == 200
        tree = console.tree()
        assert console.stop() == 0
        wait_until(lambda: not still_running(tree), "the children to stop", timeout=5)


@pytest.mark.drill
def test_a_first_start_and_a_second_on_the_same_port_stop_cleanly_however_they_end(tmp_path):
    with Console(tmp_path, password=None, workers=1) as console:
        assert console.output.count("shown only once") == 1
        assert get(console) == 200
        tree = console.tree()
        console.stop(signal.SIGKILL)
        wait_until(lambda: not still_running(tree), "the children to die with their parent")
    collected = (tmp_path / "static/staticfiles.json").stat().st_mtime_ns

    with console:
        assert "password" not in console.output
        assert (tmp_path / "static/staticfiles.json").stat().st_mtime_ns == collected

        web = console.child("web")
        orphans = web.children()
        web.kill()
        wait_until(lambda: not still_running(orphans), "the dead web server's children to go")
        assert get(console) == 200
        assert "The web process was killed by signal 9. Restarting it" in console.output

        tree = console.tree()
        assert console.stop(signal.SIGINT) == 0
        wait_until(lambda: not still_running(tree), "the children to stop", timeout=5)
        assert "Traceback" not in console.output


def test_a_taken_port_is_one_line(console):
    finished = console.run("up", "--port", console.port)
    assert finished.returncode == 2
    assert finished.stdout == ""
    assert finished.stderr.count("\n") == 1
    assert f"Port {console.port} on 127.0.0.1 is already in use" in finished.stderr


def test_a_refused_host_name_is_explained_in_the_log(console):
    with pytest.raises(HTTPError, match="400"):
        get(console, Host="console.example")
    assert "add 'console.example' to OO_ALLOWED_HOSTS" in console.output


def test_an_unusable_home_is_one_line(tmp_path):
    (tmp_path / "file").touch()
    finished = oo_admin("up", home=tmp_path / "file")
    assert finished.returncode == 2
    assert finished.stderr.count("\n") == 1
    assert "OO_HOME" in finished.stderr


@pytest.mark.drill
@pytest.mark.parametrize("name", ["worker", "beat"])
def test_a_child_that_dies_is_restarted(tmp_path, name):
    with Console(tmp_path) as console:
        first = console.child(name)
        first.kill()
        wait_until(lambda: console.child(name) not in (None, first), f"a new {name}")
        assert f"The {name} process was killed by signal 9" in console.output


@pytest.mark.drill
def test_a_frozen_child_does_not_hold_up_the_stop(tmp_path):
    with Console(tmp_path) as console:
        tree = console.tree()
        console.child("worker").suspend()
        assert console.stop() == 0
        wait_until(lambda: not still_running(tree), "the children to stop", timeout=5)


@pytest.mark.drill
def test_the_console_answers_to_the_host_it_was_given(tmp_path):
    try:
        socket.create_server(("127.0.0.2", 0)).close()
    except OSError:
        pytest.skip("this system has only one loopback address")
    with Console(tmp_path, host="127.0.0.2") as console:
        assert get(console) == 200


@pytest.mark.drill
def test_a_web_server_that_cannot_start_fails_the_start(tmp_path):
    (tmp_path / "static").touch()
    finished = oo_admin("up", "--port=0", home=tmp_path)
    assert finished.returncode == 1
    assert "The web process exited with status 1 while the console was starting" in finished.stderr
