from itertools import count

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import call_command

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import BUILT_IN, LATER_BUILT_IN
from policies.models import PolicyVersion
from policies.selectors import active_version, available_policies, free_name, version_named
from policies.services import ActiveChanged, new_version, register, set_active, set_archived
from simulations.runs.requests import freeze
from tests.harness.crowd import THREADS, at_once
from tests.harness.policies import registered, spec_of

pytestmark = pytest.mark.django_db


@pytest.mark.django_db(transaction=True)
def test_the_built_ins_and_the_active_policy_outlast_a_flush():
    call_command("flush", interactive=False)
    assert available_policies() == BUILT_IN | LATER_BUILT_IN
    assert active_version().name == "egreedy-v1"


def test_a_registered_policy_has_its_defaults_written_out_and_can_be_run(admin_user):
    register(spec_of(), admin_user)
    assert freeze({"policies": ["mine@b"]}).policies[0].parameters == {"epsilon": 0.2, "ridge": 1}
    assert LogEntry.objects.get().user == admin_user


@pytest.mark.parametrize("name", ["", "a b", "a@b", "-a", "..", "a/b", "a\n", "a" * 61, "new", "LinUCB-v1"])
def test_an_unsafe_or_taken_name_is_refused(name):
    with pytest.raises(InvalidInput, match=r"^name: "):
        register(spec_of(name), None)
    assert PolicyVersion.objects.count() == len(BUILT_IN | LATER_BUILT_IN)


def test_versions_are_numbered_within_their_family_and_leave_the_parent_alone():
    parent = version_named("linucb-v1")
    assert free_name("linucb-v1") == "linucb-v3"
    made = [new_version(parent, spec_of(free_name(parent.name)), None) for _ in range(2)]
    assert [(each.name, each.family, each.version) for each in made] == [
        ("linucb-v3", "linucb-v1", 2),
        ("linucb-v4", "linucb-v1", 3),
    ]
    assert version_named("linucb-v1").spec == BUILT_IN["linucb-v1"]


def test_a_change_of_the_active_policy_that_missed_another_is_refused():
    first = active_version()
    set_active(registered(), first)
    with pytest.raises(ActiveChanged, match="now mine"):
        set_active(version_named("random"), first)
    assert active_version().name == "mine"


def test_neither_the_oracle_nor_an_archived_policy_can_be_active():
    set_archived(registered(), True, None)
    for name in ("oracle", "mine"):
        with pytest.raises(InvalidInput):
            set_active(version_named(name), active_version())


def test_neither_the_active_policy_nor_a_built_in_one_can_be_archived():
    set_active(registered(), active_version())
    for name in ("mine", "random"):
        with pytest.raises(InvalidInput):
            set_archived(version_named(name), True, None)


def test_an_archived_policy_is_refused_for_runs_until_it_is_unarchived():
    set_archived(registered(), True, None)
    with pytest.raises(InvalidInput, match="'mine' is archived"):
        freeze({"policies": ["mine"]})
    set_archived(registered(), False, None)
    assert freeze({"policies": ["mine"]}).policy_names == ["mine"]


@pytest.mark.django_db(transaction=True)
def test_versions_made_at_once_each_get_a_number_of_their_own():
    parent, numbers = registered(), count()
    made = at_once(lambda: new_version(parent, spec_of(f"mine-{next(numbers)}"), None), THREADS)
    assert sorted(each.version for each in made) == list(range(2, THREADS + 2))


@pytest.mark.django_db(transaction=True)
def test_of_many_who_replace_the_active_policy_at_once_one_succeeds():
    before, rivals = active_version(), [registered(f"mine-{n}") for n in range(THREADS)]

    def replace():
        version = rivals.pop()
        try:
            set_active(version, before)
        except ActiveChanged:
            return None
        return version

    assert [winner for winner in at_once(replace, THREADS) if winner] == [active_version()]
