"""What users stored with a release still opens, whole, and their unfinished work ends as it would have.

Each folder `vN` has a release's database, its answers to `visit`, and the script that made both.
"""

import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.db import connection

from tests.harness.receivers import SECRET
from tests.release import snapshot
from tests.release.comparison import ANY, losses
from tests.release.visit import visit

RELEASES = sorted(
    (path.parent for path in Path(__file__).parent.glob(f"v*/{snapshot.DATABASE}")),
    key=lambda folder: int(folder.name[1:]),
)
# `migrate` keeps these in step with the code.
DERIVED = ("auth.Group_permissions", "auth.Permission", "contenttypes.ContentType")


# A walk is slow, so `make test` takes only the newest release's.
@pytest.mark.parametrize(
    "release",
    [*(pytest.param(each, marks=pytest.mark.drill) for each in RELEASES[:-1]), RELEASES[-1]],
    ids=lambda folder: folder.name,
)
def test_a_released_database_migrates_opens_and_finishes_its_work(
    release, django_db_setup, django_db_blocker
):
    database = snapshot.read(release / snapshot.DATABASE)
    rows = {label: each for label, each in database["rows"].items() if label not in DERIVED}

    with django_db_blocker.unblock(), snapshot.restored(database):
        call_command("migrate", verbosity=0)
        assert_no_plain_secrets(rows)
        assert_nothing_lost(as_migrated(rows, dict(database["migrations"])), snapshot.stored_rows())
        assert_nothing_lost(snapshot.read(release / snapshot.EXPECTED), visit(database["token"]))


def as_migrated(rows, last_migrations):
    """The rows, with what later migrations change on purpose."""
    for app, migration, change in [
        ("alerts", "0002_encrypt_urls", with_urls_apart),
        ("serving", "0007_packed_decisions", with_short_keys),
    ]:
        if last_migrations[app] < migration:
            rows = change(rows)
    return rows


def with_urls_apart(rows):
    """A webhook's URL has a column of its own, and a delivery refers to its recipient."""
    recipients = {each["address"]: each["id"] for each in rows["alerts.Recipient"].values()}
    for each in rows["alerts.Delivery"].values():
        address = each.pop("address")
        each |= {"url": address} if each["channel"] == "ping" else {"recipient_id": recipients.get(address)}
    for each in rows["alerts.Recipient"].values():
        if each["channel"] == "webhook":
            each |= {"url": each["address"], "address": urlsplit(each["address"]).hostname}
    return rows


def with_short_keys(rows):
    """A reward's key is the first half of the same digest."""
    for each in rows["serving.Decision"].values():
        each["reward_key"] = each["reward_key"] and b64encode(bytes.fromhex(each["reward_key"][:32])).decode()
    return rows


def assert_no_plain_secrets(rows):
    if connection.vendor == "sqlite":
        file = Path(connection.settings_dict["NAME"])
        # Another process reads them, since closing the file here would release SQLite's locks on it.
        stored = subprocess.check_output(["cat", *file.parent.glob(f"{file.name}*")])
    else:
        with connection.cursor() as cursor:
            cursor.execute("CHECKPOINT")
            cursor.execute(
                "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class "
                "WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
            )
            stored = b"".join(content for (content,) in cursor.fetchall())
    assert b"on-call@example.com" in stored
    for secret in (SECRET, "made-up-credential"):
        assert secret in str(rows)
        assert not stored.count(secret.encode())


def assert_nothing_lost(released, today):
    lost = list(losses(released, today))
    assert not lost, "\n".join([f"{len(lost):,} released values are lost or changed:", *lost[:30]])


def test_every_release_is_held():
    assert {"v1", "v2"} <= {folder.name for folder in RELEASES}


@pytest.mark.parametrize(
    ("today", "n_lost"),
    [
        ({"mean": 0.1 + 0.2, "rows": [{"n": 2, "added": 1}], "sentence": "Reworded.", "added": 1}, 0),
        ({"mean": 0.3001, "rows": [{"n": 3}], "sentence": ""}, 2),
        ({"mean": None, "rows": [{"n": 2}, {"n": 2}]}, 3),
    ],
)
def test_only_added_fields_wording_and_last_bits_may_differ(today, n_lost):
    assert len(list(losses({"mean": 0.3, "rows": [{"n": 2}], "sentence": ANY}, today))) == n_lost
