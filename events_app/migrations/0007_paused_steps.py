from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("events_app", "0006_write_probe"),
        ("sessions_app", "0003_revoke_keys_of_leavers"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="modelcall",
            name="modelcall_running",
        ),
        migrations.RemoveIndex(
            model_name="step",
            name="step_running",
        ),
        migrations.AddField(
            model_name="step",
            name="paused",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="resumed",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(condition=models.Q(("ended", None)), fields=["session"], name="modelcall_open"),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(condition=models.Q(("ended", None)), fields=["session"], name="step_open"),
        ),
    ]
