from django.apps import AppConfig, apps
from django.conf import settings
from django.contrib.admin.apps import SimpleAdminConfig
from django.db.models.signals import post_migrate, pre_delete, pre_save


class ConsoleConfig(AppConfig):
    name = "oo_admin"
    default = True

    def ready(self) -> None:
        from oo_admin.accounts.roles import sync_after_migrate
        from oo_admin.accounts.sessions import log_out_on_change_of_access
        from oo_admin.audit.protection import keep_audited_user

        post_migrate.connect(sync_after_migrate, sender=apps.get_app_config("auth"))
        pre_save.connect(log_out_on_change_of_access, sender=settings.AUTH_USER_MODEL)
        pre_delete.connect(keep_audited_user, sender=settings.AUTH_USER_MODEL)


class AdminConfig(SimpleAdminConfig):
    """Django's admin, filled when the URLs load so that commands do not pay for it."""

    default = False
    default_site = "oo_admin.accounts.site.SuperuserSite"
