"""What `admin.autodiscover` finds."""

from django.contrib import admin
from django.contrib.auth.models import Group, User

from oo_admin.accounts.user_admin import UserAdmin

# Groups follow the table of roles, so an edit here would not last.
admin.site.unregister([Group, User])
admin.site.register(User, UserAdmin)
