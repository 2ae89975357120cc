from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.db import connection

from oo_admin.statements import fetch

_HELD = """
    SELECT {join}(app_label || '.' || codename, '\n')
    FROM auth_permission AS permission JOIN django_content_type AS kind ON kind.id = content_type_id
    WHERE permission.id IN (
        SELECT permission_id FROM auth_user_user_permissions WHERE user_id = %s
        UNION ALL
        SELECT permission_id FROM auth_group_permissions JOIN auth_user_groups USING (group_id)
        WHERE user_id = %s
    )
"""


class OneQueryBackend(ModelBackend):
    """Django reads a user's own permissions and their groups' apart, and every served score would pay."""

    def get_all_permissions(self, user_obj: Any, obj: Any = None) -> set[str]:
        if obj is not None or user_obj.is_superuser or not user_obj.is_active:
            return super().get_all_permissions(user_obj, obj)
        if not hasattr(user_obj, "_held_permissions"):
            # As one value, since SQLite's driver gives up the interpreter at every row.
            join = "group_concat" if connection.vendor == "sqlite" else "string_agg"
            ((names,),) = fetch(_HELD.format(join=join), user_obj.pk, user_obj.pk)
            user_obj._held_permissions = set(names.split("\n")) if names else set()
        return set(user_obj._held_permissions)
