from collections import Counter
from contextlib import suppress

import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.errors import InvalidInput
from policies.models import PolicyVersion
from policies.selectors import active_version, version_named
from policies.services import set_archived, with_rules
from simulations.tuning.cycle.config import UserSet
from simulations.tuning.models import Tuning
from simulations.tuning.selectors import awaiting_decision
from simulations.tuning.services import adopt, reject
from tests.harness.crowd import THREADS, at_once
from tests.harness.tunings import finished_tuning, unfinished_tuning

pytestmark = pytest.mark.django_db


def family():
    return list(PolicyVersion.objects.filter(family="random").order_by("version"))


def test_adopting_twice_makes_one_audited_version_and_promotes_nothing(admin_user):
    tuning, stale_copy, active = finished_tuning(), Tuning.objects.get(), active_version()
    version = adopt(tuning, admin_user)
    assert adopt(stale_copy, admin_user, "another") == version
    assert family() == [version.parent, version]
    assert version.spec.lines == tuning.outcome.after != ()
    assert active_version() == active
    told = LogEntry.objects.filter(user=admin_user).values_list("change_message", flat=True)
    assert sorted(told) == ["Adopted as random-v2.", "From random."]
    with pytest.raises(InvalidInput, match="already adopted by admin"):
        reject(stale_copy, admin_user)


def test_a_rejected_proposal_stays_rejected(admin_user):
    tuning, stale_copy = finished_tuning(), Tuning.objects.get()
    reject(tuning, admin_user, "Too blunt.")
    reject(stale_copy, admin_user, "Other words.")
    with pytest.raises(InvalidInput, match="already rejected"):
        adopt(stale_copy, admin_user)
    assert Tuning.objects.get().reason == "Too blunt."
    assert len(family()) == 1
    assert not awaiting_decision()


def test_adoption_is_refused_while_the_policy_has_a_newer_version():
    tuning = finished_tuning()
    newer = with_rules(tuning.version, [], None)
    with pytest.raises(InvalidInput, match=r"has moved on .* random-v2"):
        adopt(tuning, None)
    assert not awaiting_decision()
    set_archived(newer, True, None)
    assert list(awaiting_decision()) == [tuning]
    assert adopt(tuning, None).name == "random-v3"


def test_adoption_is_refused_for_an_archived_policy():
    version = with_rules(version_named("random"), [], None)
    tuning = finished_tuning(version.name)
    set_archived(version, True, None)
    with pytest.raises(InvalidInput, match="has been archived"):
        adopt(tuning, None)
    assert not awaiting_decision()


def test_only_a_staged_proposal_can_be_adopted():
    with pytest.raises(InvalidInput, match="only a report"):
        adopt(finished_tuning(report_only=True), None)
    for tuning in (unfinished_tuning(), finished_tuning(scenario="indifferent")):
        with pytest.raises(InvalidInput, match="staged no proposal"):
            adopt(tuning, None)
    assert len(family()) == 1


def test_the_next_version_is_judged_by_other_users_on_the_same_seed():
    first = finished_tuning()
    second = unfinished_tuning(adopt(first, None).name)
    assert first.config.seed == second.config.seed
    assert not set(first.config.users(UserSet.VALIDATION)) & set(second.config.users(UserSet.VALIDATION))


@pytest.mark.django_db(transaction=True)
def test_many_adoptions_at_once_of_two_proposals_make_one_version():
    ids = [finished_tuning().pk, finished_tuning().pk] * (THREADS // 2)

    def click():
        with suppress(InvalidInput):
            return adopt(Tuning.objects.get(pk=ids.pop()), None).name

    assert Counter(at_once(click, THREADS)) == {"random-v2": THREADS // 2, None: THREADS // 2}
    assert len(family()) == 2
