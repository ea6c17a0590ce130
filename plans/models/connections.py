import base64

from cryptography.fernet import Fernet
from django.db import models
from django.utils.crypto import salted_hmac


class ModelConnection(models.Model):
    """The model that a superuser connected in Settings. There is at most one."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    model = models.CharField(max_length=200)
    review_model = models.CharField(max_length=200, blank=True)
    url = models.CharField(max_length=500, blank=True)
    context = models.PositiveIntegerField(null=True, blank=True)
    encrypted_key = models.TextField(blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_model_connection")]

    def __str__(self) -> str:
        return self.model

    @staticmethod
    def cipher() -> Fernet:
        """Made from the secret key, so a copy of the database alone gives no key away."""
        return Fernet(base64.urlsafe_b64encode(salted_hmac("model key", "", algorithm="sha256").digest()))
