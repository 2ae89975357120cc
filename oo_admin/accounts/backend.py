from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import Permission
from django.db.models import Q


class OneQueryBackend(ModelBackend):
    """Django reads a user's own permissions and their groups' apart, and every served score would pay."""

    def get_all_permissions(self, user_obj: Any, obj: Any = None) -> set[str]:
        if obj is not None or user_obj.is_superuser or not user_obj.is_active:
            return super().get_all_permissions(user_obj, obj)
        if not hasattr(user_obj, "_held_permissions"):
            held = Permission.objects.filter(Q(user=user_obj.pk) | Q(group__user=user_obj.pk)).order_by()
            rows = held.values_list("content_type__app_label", "codename")
            user_obj._held_permissions = {f"{app}.{codename}" for app, codename in rows}
        return set(user_obj._held_permissions)
