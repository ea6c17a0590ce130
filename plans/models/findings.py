from django.db import models
from django.utils import timezone

from plans.domain import findings
from plans.models.choices import choices_of


class Report(models.Model):
    """A review or a test run, as it was sent."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="reports")
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    digest = models.CharField(max_length=64)
    format = models.TextField()
    source = models.CharField(max_length=200, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    commit = models.CharField(max_length=200, blank=True)
    size = models.PositiveIntegerField(help_text="The findings that it holds, new or not.")
    warnings = models.JSONField(default=list, blank=True)
    set_aside = models.TextField(
        blank=True, help_text="Why it makes no task and closes no phase, if it does not."
    )
    sent_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project", "digest"])]

    def __str__(self) -> str:
        return self.name


class Finding(models.Model):
    """One problem, however many reports tell of it. If it comes back after its fix, that is a new one."""

    class State(models.TextChoices):
        OPEN = "open"
        FIXED = "fixed"
        SUPPRESSED = "suppressed"
        DISMISSED = "dismissed"

    project = models.ForeignKey("Project", models.CASCADE, related_name="findings")
    report = models.ForeignKey(
        Report, models.CASCADE, related_name="findings", help_text="The first to tell of it."
    )
    kind = models.CharField(max_length=12, choices=choices_of(findings.FindingKind))
    severity = models.CharField(max_length=7, choices=choices_of(findings.Severity))
    state = models.CharField(max_length=10, choices=State)
    title = models.TextField()
    detail = models.TextField(blank=True)
    file = models.TextField(blank=True)
    line = models.BigIntegerField(null=True, blank=True)
    end_line = models.BigIntegerField(null=True, blank=True)
    test = models.TextField(blank=True)
    reason = models.TextField(blank=True, help_text="Why it was closed or dismissed.")
    closed_at = models.DateTimeField(null=True, blank=True)
    task = models.ForeignKey("Task", models.SET_NULL, null=True, blank=True, related_name="findings")
    owner = models.ForeignKey(
        "Task",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="file_findings",
        help_text="Writes its file.",
    )
    repeats = models.OneToOneField("self", models.SET_NULL, null=True, blank=True, related_name="repeat")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["project", "state"])]

    def __str__(self) -> str:
        return self.title

    @property
    def is_grave(self) -> bool:
        return self.severity in {findings.Severity.HIGH, findings.Severity.MEDIUM}

    @property
    def location(self) -> str:
        return self.as_value().location

    def as_value(self) -> findings.Finding:
        return findings.Finding(
            kind=findings.FindingKind(self.kind),
            severity=findings.Severity(self.severity),
            title=self.title,
            detail=self.detail,
            file=self.file or None,
            line=self.line,
            end_line=self.end_line,
            state=findings.State.SUPPRESSED
            if self.state == self.State.DISMISSED
            else findings.State(self.state),
            test=self.test,
        )
