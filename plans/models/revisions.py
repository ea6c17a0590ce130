from django.db import models
from django.utils import timezone

from plans.models.documents import DocumentVersion


class Revision(models.Model):
    """A copy of the whole plan, in the `json` format. It is never changed."""

    class Cause(models.TextChoices):
        RUN = "run"
        IMPORT = "import"
        APPROVAL = "approval"
        RESTORE = "restore"
        EDITS = "edits"

    project = models.ForeignKey("Project", models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    cause = models.CharField(max_length=10, choices=Cause)
    plan = models.JSONField()
    sources = models.ManyToManyField(DocumentVersion, blank=True, related_name="+")
    author = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_revision_a_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"


class Draft(models.Model):
    """A proposed plan that waits beside the live one. Accepting it merges the two, against their common base."""

    project = models.OneToOneField("Project", models.CASCADE, related_name="draft")
    base = models.JSONField(help_text="The live plan as it stood when this was proposed.")
    plan = models.JSONField(help_text="New tasks get their final ids only when it is accepted.")
    sources = models.ManyToManyField(DocumentVersion, blank=True, related_name="+")
    author = models.TextField()
    reason = models.TextField(help_text="Where it came from, in a few words.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return f"Draft for {self.project}"
