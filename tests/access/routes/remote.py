from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.remote.service import read_service
from policies.services import register
from tests.harness.access import ANALYST, MAINTAINER, Route
from tests.harness.policy_service import PolicyService


def stopped_service():
    with PolicyService() as service:
        spec = PolicySpec(name="theirs", algorithm=REMOTE, remote=read_service(service.url).store())
    return [register(spec, None).name]


ROUTES = {
    "remote:new": Route(MAINTAINER),
    "remote:new_version": Route(MAINTAINER, stopped_service),
    "remote:credential": Route(MAINTAINER, stopped_service),
    "conformance:start": Route(ANALYST, stopped_service),
    "conformance:connection": Route(ANALYST, stopped_service),
}
