from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def name_owners(apps: Any, schema_editor: Any) -> None:
    apps.get_model("sessions_app", "Membership").objects.filter(is_owner=True).update(role="owner")


def flag_owners(apps: Any, schema_editor: Any) -> None:
    memberships = apps.get_model("sessions_app", "Membership").objects
    memberships.filter(role="owner").update(is_owner=True)
    # The older schema would let them write.
    memberships.filter(role="viewer").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0007_branches_and_rereading"),
    ]

    operations = [
        migrations.AddField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[("viewer", "Viewer"), ("member", "Member"), ("owner", "Owner")],
                default="member",
                max_length=10,
                verbose_name="role",
            ),
        ),
        migrations.RunPython(name_owners, flag_owners),
        migrations.RemoveField(
            model_name="membership",
            name="is_owner",
        ),
        migrations.AddField(
            model_name="project",
            name="only_owners_share",
            field=models.BooleanField(
                default=False,
                help_text="Others can then neither make, change nor copy a link. Links that exist go on working.",
                verbose_name="only owners may share",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                ("action", models.CharField(max_length=40)),
                ("project_name", models.CharField(blank=True, max_length=100)),
                ("actor", models.CharField(blank=True, max_length=150)),
                ("actor_key", models.CharField(blank=True, max_length=8)),
                ("source", models.CharField(blank=True, max_length=20)),
                ("subject", models.CharField(blank=True, max_length=254)),
                ("session_id", models.UUIDField(null=True)),
                ("details", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="sessions_app.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit log",
                "ordering": ["-pk"],
            },
        ),
    ]
