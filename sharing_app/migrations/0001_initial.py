import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sessions_app", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="GalleryEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.TextField()),
                ("summary", models.JSONField(default=dict)),
                ("indexed_seq", models.IntegerField(default=-1)),
            ],
        ),
        migrations.CreateModel(
            name="GalleryText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.IntegerField()),
                ("text", models.TextField()),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="texts", to="sharing_app.galleryentry"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ShareLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_main", models.BooleanField(default=False)),
                (
                    "mode",
                    models.CharField(
                        choices=[("private", "Private"), ("shared", "Shared"), ("public", "Public")],
                        default="private",
                        max_length=8,
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=100)),
                ("key", models.CharField(blank=True, max_length=40)),
                ("hide_secrets", models.BooleanField(default=True)),
                ("hide_terminal", models.BooleanField(default=False)),
                ("hide_files", models.BooleanField(default=False)),
                ("hide_thinking", models.BooleanField(default=False)),
                ("hide_images", models.BooleanField(default=False)),
                ("hidden_strings", models.JSONField(blank=True, default=list)),
                ("include_comments", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("first_step", models.PositiveIntegerField(blank=True, null=True)),
                ("last_step", models.PositiveIntegerField(blank=True, null=True)),
                ("clip", models.JSONField(blank=True, null=True)),
                ("views", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="sessions_app.session"
                    ),
                ),
            ],
            options={
                "verbose_name": "live link",
            },
        ),
        migrations.AddField(
            model_name="galleryentry",
            name="link",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="gallery_entry", to="sharing_app.sharelink"
            ),
        ),
        migrations.CreateModel(
            name="SharingChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(max_length=250)),
                ("description", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sharing_changes",
                        to="sessions_app.session",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-at", "-pk"],
            },
        ),
        migrations.AddIndex(
            model_name="sharelink",
            index=models.Index(fields=["mode"], name="link_mode"),
        ),
        migrations.AddConstraint(
            model_name="sharelink",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_main", True)), fields=("session",), name="one_main_link"
            ),
        ),
    ]
