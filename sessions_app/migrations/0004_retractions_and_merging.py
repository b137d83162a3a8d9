import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0003_revoke_keys_of_leavers"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="FormerName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=512)),
            ],
        ),
        migrations.AddField(
            model_name="session",
            name="holds_no_work",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="session",
            name="retracted_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(condition=models.Q(("holds_no_work", True)), fields=["project"], name="session_no_work"),
        ),
        migrations.AddField(
            model_name="formername",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="former_names", to="sessions_app.session"
            ),
        ),
        migrations.AddIndex(
            model_name="formername",
            index=models.Index(fields=["name"], name="former_name"),
        ),
    ]
