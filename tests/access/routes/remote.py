import atexit
import socket

from oo_admin.encryption.keys import Unreadable
from oo_admin.jobs.services import cancel_job
from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.remote.conformance.services import start_check
from policies.remote.models import Credential
from policies.remote.service import read_service
from policies.selectors import version_named
from policies.services import register
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route

# Bound and not listening, so calls are refused and nothing else can take the port.
HELD = socket.socket()
HELD.bind(("127.0.0.1", 0))
atexit.register(HELD.close)
STOPPED_URL = f"http://127.0.0.1:{HELD.getsockname()[1]}"


def stopped_service():
    spec = PolicySpec(name="theirs", algorithm=REMOTE, remote=read_service(STOPPED_URL).store())
    return [register(spec, None).name]


def lost_credential():
    settings = read_service(STOPPED_URL, "lost").store()
    Credential.objects.update(authorization=Unreadable("no key opens this"))
    return [register(PolicySpec(name="theirs", algorithm=REMOTE, remote=settings), None).name]


def to_check():
    stopped_service()
    return []


def queued():
    return [start_check(version_named(*stopped_service()), None).pk]


def cancelled():
    work = start_check(version_named(*stopped_service()), None)
    cancel_job(work.job, None)
    return [work.pk]


ROUTES = {
    "remote:new": Route(MAINTAINER),
    "remote:new_version": Route(MAINTAINER, stopped_service),
    "remote:credential": Route(MAINTAINER, stopped_service),
    "conformance:start": Route(ANALYST, stopped_service),
    "conformance:connection": Route(ANALYST, stopped_service),
    "conformance:delete": Route(ANALYST, cancelled),
    "api:remote_policies": Route.api(body={"name": "posted", "url": STOPPED_URL}, post=MAINTAINER),
    "api:remote_versions": Route.api(stopped_service, post=MAINTAINER),
    "api:remote_credential": Route.api(lost_credential, {"token": "again"}, put=MAINTAINER),
    "api:test_service": Route.api(body={"url": STOPPED_URL}, post=MAINTAINER),
    "api:test_remote_policy": Route.api(stopped_service, post=ANALYST),
    "api:conformance_checks": Route.api(to_check, {"policy": "theirs"}, get=VIEWER, post=ANALYST),
    "api:conformance_check": Route.api(cancelled, get=VIEWER, delete=ANALYST),
    "api:cancel_conformance_check": Route.api(queued, post=ANALYST),
    "api:retry_conformance_check": Route.api(cancelled, post=ANALYST),
}
