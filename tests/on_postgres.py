"""Runs the tests that use Django's database on a throwaway PostgreSQL. Arguments go to pytest.

It is also the plug-in that picks those tests, named with `-p` so that pytest's own workers load it too.
"""

import os
import sys

import pytest

from tests.harness.postgres_server import PostgresServer


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not _uses_database(item)])
    items[:] = filter(_uses_database, items)


def _uses_database(item):
    return "django_db_setup" in item.fixturenames or item.get_closest_marker("django_db")


if __name__ == "__main__":
    with PostgresServer() as server:
        os.environ["OO_TEST_DATABASE_URL"] = server.url
        sys.exit(pytest.main(["-p", "tests.on_postgres", *sys.argv[1:]]))
