from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scenarios", "0001_initial")]

    operations = [migrations.AddField("storedscenario", "former_names", models.JSONField(default=dict))]
