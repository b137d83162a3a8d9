"""What single sign-on remembers between sign-ins."""

from django.conf import settings
from django.db import models

from sessions_app.models.projects import Membership


class GroupGrant(models.Model):
    """What a provider's groups did to a membership, so that it can be undone when they are lost."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="grant")
    made_membership = models.BooleanField()
    # As the last sign-in left it. A membership with another role has been changed by hand since.
    last_role = models.CharField(max_length=10)
    role_by_hand = models.CharField(max_length=10, blank=True)

    def __str__(self) -> str:
        return str(self.membership)


class Identity(models.Model):
    """Who a user is to a provider of single sign-on."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identities", db_index=False)
    issuer = models.TextField()
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity"),
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"
