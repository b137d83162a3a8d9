from django.db import models

from sessions_app.models import Session


class SessionPart(models.Model):
    # Each table has a composite index that begins with the session.
    session = models.ForeignKey(Session, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True
