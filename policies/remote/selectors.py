from django.http import Http404

from policies.algorithms.catalog import RemoteSettings
from policies.models import PolicyVersion
from policies.selectors import version_named


def remote_or_404(name: str) -> tuple[PolicyVersion, RemoteSettings]:
    version = version_named(name)
    if version is None or version.spec.remote is None:
        raise Http404
    return version, version.spec.remote
