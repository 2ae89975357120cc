"""It follows the encryption of all three apps' secrets, and is here because this app may know the others."""

from typing import Any

from django.db import migrations

from oo_admin.encryption.upgrade import erase_old_rows

TABLES = ["alerts_delivery", "alerts_recipient", "nightly_schedule", "remote_credential"]


def erase(apps: Any, schema_editor: Any) -> None:
    erase_old_rows(schema_editor.connection, TABLES)


class Migration(migrations.Migration):
    # No database can be vacuumed in a transaction.
    atomic = False

    dependencies = [
        ("alerts", "0002_encrypt_urls"),
        ("nightly", "0005_encrypt_ping_urls"),
        ("remote", "0002_encrypt_credentials"),
    ]

    operations = [migrations.RunPython(erase)]
