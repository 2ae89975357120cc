from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.db.models.functions import Lower
from django.db.models.signals import post_migrate

from policies.algorithms.catalog import BUILT_IN, LATER_BUILT_IN

FIRST_ACTIVE = "egreedy-v1"


class PoliciesConfig(AppConfig):
    name = "policies"

    def ready(self) -> None:
        post_migrate.connect(ensure_built_ins, sender=self)


def ensure_built_ins(apps: Apps = installed_apps, **_: Any) -> None:
    """Store whichever are missing, and change none. Unlike a data migration, this also follows a flush."""
    try:
        versions = apps.get_model("policies", "PolicyVersion").objects
        active = apps.get_model("policies", "ActivePolicy").objects
    except LookupError:
        return
    versions.bulk_create(
        [
            versions.model(name=name, family=name, definition=spec.model_dump(mode="json"))
            for name, spec in (BUILT_IN | LATER_BUILT_IN).items()
        ],
        ignore_conflicts=True,
    )
    active.get_or_create(defaults={"version": versions.get(name=FIRST_ACTIVE)})


def built_ins_are_stored() -> bool:
    names = [*BUILT_IN, *LATER_BUILT_IN]
    versions = installed_apps.get_model("policies", "PolicyVersion").objects
    stored = versions.alias(lowered=Lower("name")).filter(lowered__in=names)
    active = installed_apps.get_model("policies", "ActivePolicy").objects
    return bool(stored.count() == len(names) and active.exists())
