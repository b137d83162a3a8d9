from typing import Any

from django.db import migrations
from django.utils import timezone


def review_again(apps: Any, schema_editor: Any) -> None:
    """Upkeep then groups their failures, so the upgrade does not wait for it."""
    sessions = apps.get_model("sessions_app", "Session")._base_manager
    sessions.filter(failed_tool_calls__gt=0, deleted_at=None, review_due=None).update(review_due=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("events_app", "0013_failure_groups")]

    operations = [migrations.RunPython(review_again, migrations.RunPython.noop)]
