from django.db import models

from plans.models.documents import DocumentVersion


class Revision(models.Model):
    """A copy of the whole plan, in the `json` format. It is never changed."""

    class Cause(models.TextChoices):
        RUN = "run"
        IMPORT = "import"
        APPROVAL = "approval"
        RESTORE = "restore"

    project = models.ForeignKey("Project", models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    cause = models.CharField(max_length=10, choices=Cause)
    plan = models.JSONField()
    sources = models.ManyToManyField(DocumentVersion, blank=True, related_name="+")
    author = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_revision_a_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"


class Draft(models.Model):
    """Changes proposed to an approved plan, which goes on working until a lead applies them."""

    project = models.OneToOneField("Project", models.CASCADE, related_name="draft")
    base = models.ForeignKey(
        Revision, models.CASCADE, related_name="+", help_text="The plan as it then stood."
    )
    operations = models.JSONField(help_text="A patch on the live rows. New tasks get their ids on approval.")
    sources = models.ManyToManyField(DocumentVersion, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Draft for {self.project}"
