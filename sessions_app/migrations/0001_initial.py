import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sessions_app.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_owner", models.BooleanField(default=False, verbose_name="owner")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "member",
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "allow_sharing",
                    models.BooleanField(
                        default=True,
                        help_text="Switching this off makes every session private and ends its links for good.",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Delete unpinned sessions this many days after their last event. 14 suits most teams; empty keeps everything.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
                (
                    "redact",
                    models.BooleanField(
                        default=True, help_text="Keys, passwords and mobile numbers.", verbose_name="mask known secrets"
                    ),
                ),
                (
                    "redaction_patterns",
                    models.TextField(
                        blank=True,
                        help_text="One RE2 pattern a line.",
                        validators=[sessions_app.models.validate_patterns],
                        verbose_name="also mask",
                    ),
                ),
                (
                    "redaction_exceptions",
                    models.TextField(
                        blank=True,
                        help_text="One RE2 pattern a line, matched in full.",
                        validators=[sessions_app.models.validate_patterns],
                        verbose_name="never mask",
                    ),
                ),
                (
                    "members",
                    models.ManyToManyField(
                        related_name="projects", through="sessions_app.Membership", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="membership",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="sessions_app.project"
            ),
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.CharField(editable=False, max_length=150, primary_key=True, serialize=False, unique=True),
                ),
                ("prefix", models.CharField(editable=False, max_length=8, unique=True)),
                ("hashed_key", models.CharField(editable=False, max_length=150)),
                ("created", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "name",
                    models.CharField(
                        default=None,
                        help_text="A free-form name for the API key. Need not be unique. 50 characters max.",
                        max_length=50,
                    ),
                ),
                (
                    "revoked",
                    models.BooleanField(
                        blank=True,
                        default=False,
                        help_text="If the API key is revoked, clients cannot use it anymore. (This cannot be undone.)",
                    ),
                ),
                (
                    "expiry_date",
                    models.DateTimeField(
                        blank=True,
                        help_text="Once API key expires, clients cannot use it anymore.",
                        null=True,
                        verbose_name="Expires",
                    ),
                ),
                ("scopes", models.JSONField(default=list)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_keys",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="api_keys", to="sessions_app.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
                "ordering": ("-created",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("external_id", models.CharField(max_length=512)),
                ("title", models.CharField(blank=True, max_length=200)),
                ("title_is_given", models.BooleanField(default=False)),
                ("agent_task_mode", models.CharField(blank=True, max_length=200)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                ("pinned", models.BooleanField(default=False, help_text="Retention never deletes a pinned session.")),
                ("continues_name", models.CharField(blank=True, max_length=512)),
                ("continues_seq", models.IntegerField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("stopped", "Finished"),
                            ("error", "Failed"),
                            ("stale", "Stale"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("status_time", models.BigIntegerField(null=True)),
                ("title_time", models.BigIntegerField(null=True)),
                ("first_time", models.BigIntegerField(null=True)),
                ("last_time", models.BigIntegerField(null=True)),
                ("times_estimated", models.BooleanField(default=False)),
                ("last_seq", models.IntegerField(default=0)),
                ("canvas_seq", models.IntegerField(default=0)),
                ("message_count", models.IntegerField(default=0)),
                ("client_seq_count", models.BigIntegerField(default=0)),
                ("client_seq_max", models.BigIntegerField(default=0)),
                ("gap_seq", models.IntegerField(default=0)),
                ("tool_calls", models.IntegerField(default=0)),
                ("failed_tool_calls", models.IntegerField(default=0)),
                ("model_calls", models.IntegerField(default=0)),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("masks", models.JSONField(default=dict)),
                ("streams", models.JSONField(default=dict)),
                ("rewrites", models.IntegerField(default=0)),
                ("indexed_seq", models.IntegerField(default=0)),
                ("findings", models.JSONField(default=dict)),
                ("review_due", models.DateTimeField(null=True)),
                (
                    "creator",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="recorded_sessions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="sessions_app.project",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_membership"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["-created_at"], name="session_newest"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["external_id"], name="session_external_id"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["first_time"], name="session_started"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("review_due__isnull", False)), fields=["review_due"], name="session_review"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("continues_name__gt", "")), fields=["continues_name"], name="session_continues"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["status", "updated_at"], name="session_activity"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("indexed_seq__lt", models.F("last_seq"))),
                fields=["updated_at"],
                name="session_unindexed",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("project", "external_id"), name="one_external_id"),
        ),
    ]
