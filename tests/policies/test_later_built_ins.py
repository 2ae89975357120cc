import pytest

from policies.algorithms.catalog import LATER_BUILT_IN
from policies.algorithms.validation import checked_settings
from policies.apps import built_ins_are_stored, ensure_built_ins
from policies.models import PolicyVersion
from policies.selectors import version_named
from simulations.runs.requests import freeze
from tests.harness.policies import registered

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("name", LATER_BUILT_IN)
def test_it_is_stored_and_can_run(name):
    assert version_named(name).is_built_in
    assert freeze({"policies": [name]}).policies[0].has_settings_of(checked_settings(LATER_BUILT_IN[name]))


@pytest.mark.parametrize("name", ["linucb-intercept", "LinUCB-Intercept"])
def test_a_team_that_already_has_the_name_keeps_it(name):
    PolicyVersion.objects.filter(name__in=LATER_BUILT_IN).delete()
    own = registered(name)
    assert not built_ins_are_stored()
    ensure_built_ins()
    assert built_ins_are_stored()
    assert PolicyVersion.objects.get(name__iexact=name) == own
    assert not own.is_built_in
    assert freeze({"policies": [name]}).policies == (own.spec,)
