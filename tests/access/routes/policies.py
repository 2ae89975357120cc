from tests.harness.access import MAINTAINER, VIEWER, Route
from tests.harness.policies import registered


def named():
    return [registered().name]


ROUTES = {
    "policies:list": Route(VIEWER),
    "policies:detail": Route(VIEWER, named),
    "policies:export": Route(VIEWER, named),
    "api:export_policy": Route.api(named, get=VIEWER),
    "policies:new": Route(MAINTAINER),
    "api:policies": Route.api(body={"name": "posted", "algorithm": "random"}, get=VIEWER, post=MAINTAINER),
    "api:policy": Route.api(named, get=VIEWER),
    **{f"policies:{name}": Route(MAINTAINER, named) for name in ("new_version", "archive", "unarchive")},
    **{
        f"api:{name}": Route.api(named, post=MAINTAINER)
        for name in ("policy_versions", "archive_policy", "unarchive_policy")
    },
}
