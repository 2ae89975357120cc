"""What users stored with a release still opens, whole, and their unfinished work ends as it would have.

Each folder `vN` has a release's database, its answers to `visit`, and the script that made both.
"""

from pathlib import Path

import pytest
from django.core.management import call_command

from tests.release import snapshot
from tests.release.comparison import ANY, losses
from tests.release.visit import visit

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob(f"*/{snapshot.DATABASE}"))
# `migrate` keeps these in step with the code.
DERIVED = ("auth.Group_permissions", "auth.Permission", "contenttypes.ContentType")


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_database_migrates_opens_and_finishes_its_work(
    release, django_db_setup, django_db_blocker
):
    database = snapshot.read(release / snapshot.DATABASE)
    rows = {label: each for label, each in database["rows"].items() if label not in DERIVED}

    with django_db_blocker.unblock(), snapshot.restored(database):
        call_command("migrate", verbosity=0)
        assert_nothing_lost(rows, snapshot.stored_rows())
        assert_nothing_lost(snapshot.read(release / snapshot.EXPECTED), visit(database["token"]))


def assert_nothing_lost(released, today):
    lost = list(losses(released, today))
    assert not lost, "\n".join([f"{len(lost):,} released values are lost or changed:", *lost[:30]])


def test_the_first_release_is_held():
    assert "v1" in [folder.name for folder in RELEASES]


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
