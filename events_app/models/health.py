from django.db import models


class WriteProbe(models.Model):
    """Written and deleted by the readiness check."""

    padding = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)
