from typing import Any

from django.db import migrations, models


def empty_gallery(apps: Any, schema_editor: Any) -> None:
    """Upkeep fills it again. Its text was masked by narrower rules."""
    apps.get_model("sharing_app", "GalleryEntry").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("sharing_app", "0003_clips_of_steps")]
    operations = [
        migrations.AddField("gallerytext", "folded", models.TextField(default=""), preserve_default=False),
        migrations.AddField("galleryentry", "folded_title", models.TextField(default=""), preserve_default=False),
        migrations.AlterField(
            "galleryentry",
            "link",
            models.OneToOneField("sharing_app.sharelink", models.SET_NULL, null=True, related_name="gallery_entry"),
        ),
        migrations.RunPython(empty_gallery, migrations.RunPython.noop),
    ]
