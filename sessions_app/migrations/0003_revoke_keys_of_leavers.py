from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Q


def revoke_keys_of_leavers(apps: Any, schema_editor: Any) -> None:
    """These keys were already refused, but would have worked again if their owners came back."""
    memberships = apps.get_model("sessions_app", "Membership").objects
    is_member = Exists(memberships.filter(user=OuterRef("user"), project=OuterRef("project")))
    has_left = Q(user__is_active=False) | (Q(user__is_superuser=False) & ~is_member)
    apps.get_model("sessions_app", "ApiKey").objects.filter(has_left).update(revoked=True)


class Migration(migrations.Migration):
    dependencies = [("sessions_app", "0002_scrub_and_delete_in_pieces")]

    operations = [migrations.RunPython(revoke_keys_of_leavers, migrations.RunPython.noop)]
