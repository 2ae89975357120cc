from importlib import import_module

import pytest

from oo_admin.kernels.kernel import load_kernels
from tests.harness.browser import log_in, open_page
from tests.harness.console import Console


def pytest_sessionstart():
    """Otherwise the first test after an edit of a kernel would wait for the compiler, and read its notice."""
    for module in ("policies.algorithms.catalog", "simulations.engine.loop"):
        import_module(module)
    load_kernels()


@pytest.fixture(autouse=True)
def _no_heartbeat(monkeypatch):
    """Its own connection cannot see into a test's transaction, so a slow step would lose its lease.

    A test of the heartbeat uses `transaction=True` and sets the interval itself.
    """
    monkeypatch.setattr("oo_admin.jobs.lease.HEARTBEAT_SECONDS", 3600)


@pytest.fixture
def staff_client(client, admin_user):
    """Django's test client, logged in as a superuser."""
    client.force_login(admin_user)
    return client


@pytest.fixture(scope="session")
def console(tmp_path_factory):
    """One real `oo-admin up` that tests share. A test that harms it starts a `Console` of its own."""
    with Console(tmp_path_factory.mktemp("console")) as running:
        yield running


@pytest.fixture
def page(console):
    """Chromium, logged in to `console`. Django's ORM cannot be used in the same test."""
    with open_page(console.url) as opened:
        log_in(opened, "admin", console.password)
        yield opened
