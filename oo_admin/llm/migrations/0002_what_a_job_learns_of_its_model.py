from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("llm", "0001_cache_and_usage")]

    operations = [
        migrations.AddField("usage", "failures_in_a_row", models.PositiveIntegerField(db_default=0)),
        migrations.AddField("usage", "token_limit", models.PositiveIntegerField(db_default=0)),
        migrations.AddField("usage", "refused_fields", models.TextField(blank=True, db_default="")),
    ]
