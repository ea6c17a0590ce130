"""What a team and a project know besides the design: patterns, the repository, and changes to the schema."""

from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from plans.blueprint.schema_diff import MigrationReport, Risk
from plans.domain import patterns
from plans.models.choices import choices_of

REPORT = TypeAdapter(MigrationReport)


class Pattern(models.Model):
    team = models.ForeignKey("Team", models.CASCADE, related_name="patterns")
    name = models.CharField(max_length=120)
    keywords = models.JSONField(
        default=list, help_text="It applies to a plan whose stack names one of these."
    )
    text = models.TextField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_pattern_a_name")]

    def __str__(self) -> str:
        return self.name

    def as_value(self) -> patterns.Pattern:
        return patterns.Pattern(name=self.name, keywords=tuple(self.keywords), text=self.text)


class Snapshot(models.Model):
    """A copy of the repository, without its secrets and ignored files. Nothing in it is ever run."""

    project = models.OneToOneField("Project", models.CASCADE, related_name="snapshot")
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    notices = models.JSONField(default=list, blank=True)
    uploaded_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class SchemaBaseline(models.Model):
    """What a project's schema reports are measured from."""

    project = models.OneToOneField("Project", models.CASCADE, related_name="schema_baseline")
    tables = models.JSONField(help_text="The plan's tables, without any HIGH change that waits for a lead.")
    design_versions = models.JSONField(default=list, help_text="The document versions that were last read.")
    design_tables = models.JSONField(null=True, help_text="Their tables, until a plan is made from them.")

    def __str__(self) -> str:
        return f"Schema of {self.project}"


class SchemaReport(models.Model):
    """What the plan, its draft or a newer design does to the accepted tables. Its changes are never edited."""

    class State(models.TextChoices):
        NOTED = "noted"
        PENDING = "pending", "Waits for a lead"
        APPROVED = "approved"
        REPLACED = "replaced", "Replaced by a later version"

    project = models.ForeignKey("Project", models.CASCADE, related_name="schema_reports")
    state = models.CharField(max_length=10, choices=State)
    is_open = models.BooleanField(
        default=False, help_text="Its change is not in the baseline, nor withdrawn."
    )
    risk = models.CharField(max_length=6, choices=choices_of(Risk))
    report = models.JSONField()
    tables_before = models.JSONField()
    documents = models.TextField(help_text="The versions that brought the change.")
    approved_by = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Schema report {self.pk}"

    def as_value(self) -> MigrationReport:
        return REPORT.validate_python(self.report)
