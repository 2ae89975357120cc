from typing import Any
from urllib.parse import urlsplit

from django.db import migrations, models

from oo_admin.encryption.columns import SecretField
from oo_admin.encryption.upgrade import encrypt_column


def encrypt_urls(apps: Any, schema_editor: Any) -> None:
    """A delivery refers to its recipient instead of copying the address, and only a ping keeps a URL."""
    recipients, deliveries = apps.get_model("alerts", "Recipient"), apps.get_model("alerts", "Delivery")
    for recipient in recipients.objects.all():
        deliveries.objects.filter(channel=recipient.channel, url=recipient.address).update(
            recipient=recipient
        )
        if recipient.channel != "email":
            recipient.url, recipient.address = recipient.address, urlsplit(recipient.address).hostname or ""
            recipient.save()
    deliveries.objects.exclude(channel="ping").update(url="")
    encrypt_column(recipients, "url")
    encrypt_column(deliveries, "url")
    # PostgreSQL alters no table that has checks pending.
    schema_editor.connection.check_constraints([deliveries._meta.db_table])


class Migration(migrations.Migration):
    dependencies = [("alerts", "0001_alerts_and_recipients")]

    operations = [
        migrations.RemoveConstraint("recipient", "one_recipient_per_address"),
        migrations.AddField("recipient", "url", models.TextField(blank=True)),
        migrations.RenameField("delivery", "address", "url"),
        migrations.AlterField("delivery", "url", models.TextField(blank=True)),
        migrations.AddField("delivery", "not_before", models.DateTimeField(null=True)),
        migrations.AddField(
            "delivery", "recipient", models.ForeignKey("alerts.recipient", models.SET_NULL, null=True)
        ),
        migrations.RunPython(encrypt_urls),
        migrations.AlterField("recipient", "url", SecretField(blank=True)),
        migrations.AlterField("delivery", "url", SecretField(blank=True)),
    ]
