from tests.harness.access import MAINTAINER, VIEWER, Route
from tests.harness.policies import registered


def named():
    return [registered().name]


ROUTES = {
    "policies:list": Route(VIEWER),
    "policies:detail": Route(VIEWER, named),
    "policies:new": Route(MAINTAINER),
    **{f"policies:{name}": Route(MAINTAINER, named) for name in ("new_version", "archive", "unarchive")},
}
