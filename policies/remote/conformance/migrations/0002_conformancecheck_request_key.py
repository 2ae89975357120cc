from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conformance", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="conformancecheck",
            name="request_key",
            field=models.CharField(max_length=64, null=True, unique=True),
        ),
    ]
