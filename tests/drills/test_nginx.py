"""The documented block, in a real nginx in front of a real console."""

import http.client
from contextlib import closing, contextmanager

import httpx
import pytest

from oo_admin.tables.options import MAX_BYTES
from tests.drills.staff import LONG_LIST, N_ROWS, fill_long_list, logged_in
from tests.harness.console import Console
from tests.harness.nginx import documented_block, nginx
from tests.harness.programs import free_port

pytestmark = pytest.mark.drill


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture(scope="module")
def console(tmp_path_factory, port):
    env = {"OO_PUBLIC_URL": f"https://127.0.0.1:{port}"}
    with Console(tmp_path_factory.mktemp("home"), workers=1, env=env) as running:
        fill_long_list(running)
        yield running


@pytest.fixture
def through(console, port, tmp_path):
    @contextmanager
    def through(block):
        with (
            nginx(tmp_path, block, port, console.port) as tls,
            logged_in(console, f"https://127.0.0.1:{port}", tls) as staff,
        ):
            yield staff

    return through


def broken_off(staff, console):
    with staff.stream("GET", LONG_LIST) as download:
        assert download.status_code == 200
        for process in console.child("web").children():
            process.kill()
        return download.read()


def test_a_download_arrives_whole_or_fails(console, through):
    with through(documented_block()) as staff:
        assert staff.get(LONG_LIST).text.count("\n") == N_ROWS + 1
        with pytest.raises(httpx.RemoteProtocolError, match="incomplete"):
            broken_off(staff, console)


def test_over_http_1_0_a_broken_download_would_look_whole(console, through):
    with through(documented_block().replace("proxy_http_version 1.1", "proxy_http_version 1.0")) as staff:
        assert broken_off(staff, console).count(b"\n") < N_ROWS


@pytest.mark.parametrize(("size", "status"), [(MAX_BYTES + 10**6, b"100"), (2 * MAX_BYTES, b"413")])
def test_the_largest_table_may_be_uploaded(console, port, tmp_path, size, status):
    with (
        nginx(tmp_path, documented_block(), port, console.port) as tls,
        closing(http.client.HTTPSConnection("127.0.0.1", port, context=tls, timeout=30)) as client,
    ):
        client.request("POST", "/", headers={"Content-Length": str(size), "Expect": "100-continue"})
        assert client.sock.recv(100).split()[1] == status
