from django.db import models
from django.utils import timezone


class Email(models.Model):
    """A message in the outbox. It holds facts and no links: plans.emails writes those when it is read or sent."""

    class Kind(models.TextChoices):
        PHASE = "phase", "Phase complete"
        INVITATION = "invitation"
        PASSWORD_RESET = "password_reset", "Password reset"

    class Status(models.TextChoices):
        QUEUED = "queued"
        SENT = "sent"
        FAILED = "failed"
        KEPT = "kept", "Kept here, and not sent"

    kind = models.CharField(max_length=20, choices=Kind)
    occasion = models.CharField(max_length=100, help_text="What it tells of. Nobody is told of one twice.")
    recipient = models.EmailField()
    team = models.ForeignKey("Team", models.CASCADE, null=True, related_name="emails")
    project = models.ForeignKey("Project", models.CASCADE, null=True, related_name="emails")
    subject = models.TextField()
    facts = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    status = models.CharField(max_length=10, choices=Status)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, help_text="When it is next tried.")
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["status", "due_at"])]
        constraints = [
            models.UniqueConstraint(fields=["occasion", "recipient"], name="one_email_an_occasion")
        ]

    def __str__(self) -> str:
        return f"{self.subject} to {self.recipient}"
