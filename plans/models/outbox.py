"""The outbox: events that are still to be told, and the emails and posts that tell them."""

import uuid

from cryptography.fernet import Fernet
from django.db import models
from django.utils import timezone

from plans.models.encryption import cipher


class Notice(models.Model):
    """An event that somebody may have to be told of. It waits here for the rest of its burst."""

    class Kind(models.TextChoices):
        """What a person can choose, in a message's order. Each has a column of `User`, such as `question_emails`."""

        QUESTION = "question", "An agent or a run asks a question"
        APPROVAL = "approval", "A plan, a draft or a schema change waits for approval"
        FAILURE = "failure", "A task, a run or a merge fails"
        MENTION = "mention", "A comment mentions me"
        PHASE = "phase", "A phase is complete"
        ASSIGNMENT = "assignment", "A task is assigned to me"

        @property
        def setting(self) -> str:
            return f"{self.value}_emails"

    project = models.ForeignKey("Project", models.CASCADE, related_name="notices")
    number = models.PositiveIntegerField(help_text="The event's place in the project's history.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return f"Event {self.number} of {self.project}"


class Outgoing(models.Model):
    """A message in the outbox. It holds facts and no links, which are written when it is read or sent."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        SENT = "sent"
        FAILED = "failed"
        KEPT = "kept", "Kept here, and not sent"
        CANCELLED = "cancelled"

    subject = models.TextField()
    facts = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    status = models.CharField(max_length=10, choices=Status)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, help_text="When it is next tried.")
    error = models.TextField(blank=True)

    class Meta:
        abstract = True


class Email(Outgoing):
    class Kind(models.TextChoices):
        PHASE = "phase", "Phase complete"
        NOTICES = "notices"
        INVITATION = "invitation"
        PASSWORD_RESET = "password_reset", "Password reset"

    kind = models.CharField(max_length=20, choices=Kind)
    occasion = models.CharField(max_length=100, help_text="What it tells of. Nobody is told of one twice.")
    recipient = models.EmailField()
    team = models.ForeignKey("Team", models.CASCADE, null=True, related_name="emails")
    project = models.ForeignKey("Project", models.CASCADE, null=True, related_name="emails")

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["status", "due_at"])]
        constraints = [
            models.UniqueConstraint(fields=["occasion", "recipient"], name="one_email_an_occasion")
        ]

    def __str__(self) -> str:
        return f"{self.subject} to {self.recipient}"


class Receiver(models.Model):
    """A chat channel or a program that is sent a team's notices. Its address is a secret, so it goes by a name."""

    class Kind(models.TextChoices):
        SLACK = "slack", "Slack-compatible chat"
        WEBHOOK = "webhook", "Signed webhook"

    team = models.ForeignKey("Team", models.CASCADE, related_name="receivers")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    encrypted_url = models.TextField()
    encrypted_secret = models.TextField(blank=True, help_text="What a webhook's posts are signed with.")
    added_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_receiver_a_name")]

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def cipher() -> Fernet:
        return cipher("receiver")


class Post(Outgoing):
    """A message to a receiver."""

    receiver = models.ForeignKey(Receiver, models.CASCADE, related_name="posts")
    project = models.ForeignKey(
        "Project", models.CASCADE, null=True, related_name="posts", help_text="Empty for a test."
    )
    key = models.UUIDField(default=uuid.uuid4, editable=False)
    refusals = models.PositiveIntegerField(
        default=0, help_text="How often the receiver was up, and refused it."
    )

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["status", "receiver", "due_at"]),
            models.Index(fields=["status", "receiver", "refusals", "id"]),
        ]

    def __str__(self) -> str:
        return f"{self.subject} to {self.receiver}"

    @property
    def message_id(self) -> str:
        """The same at every try, so that a receiver can drop the rare copy that arrives twice."""
        return f"msg_{self.key.hex}"
