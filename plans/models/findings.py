"""Reports from reviews and test runs, and the findings in them."""

from django.db import models
from django.utils import timezone

from plans.domain import findings
from plans.domain.plan import Status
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
    tools = models.JSONField(default=list, blank=True, help_text="The scanners whose results it holds.")
    doubt = models.TextField(blank=True, help_text="Why it is not clean, whatever becomes of its findings.")
    skipped = models.JSONField(
        default=list,
        blank=True,
        help_text="The tests that a mostly skipped run left out, until another has them.",
    )
    number = models.PositiveIntegerField(
        default=0, help_text="The event at which it came. Files that were sent together share it."
    )
    as_of = models.PositiveIntegerField(
        default=0, help_text="The event at which the code that it is about was first heard of."
    )
    sent_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project", "digest"]), models.Index(fields=["project", "number"])]

    def __str__(self) -> str:
        return self.name


class Statement(models.Model):
    """The columns of a `findings.Finding`."""

    class State(models.TextChoices):
        OPEN = "open"
        FIXED = "fixed"
        SUPPRESSED = "suppressed"
        DISMISSED = "dismissed"

    kind = models.CharField(max_length=12, choices=choices_of(findings.FindingKind))
    severity = models.CharField(max_length=7, choices=choices_of(findings.Severity))
    state = models.CharField(max_length=10, choices=State)
    title = models.TextField()
    detail = models.TextField(blank=True)
    file = models.TextField(blank=True)
    line = models.BigIntegerField(null=True, blank=True)
    end_line = models.BigIntegerField(null=True, blank=True)
    test = models.TextField(blank=True)
    tool = models.TextField(blank=True)
    fingerprints = models.JSONField(default=list, blank=True)

    class Meta:
        abstract = True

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
            tool=self.tool,
            fingerprints=tuple((name, value) for name, value in self.fingerprints),
        )


class Finding(Statement):
    """One problem, however many reports tell of it. If it comes back after its fix, that is a new one."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="findings")
    report = models.ForeignKey(
        Report, models.CASCADE, related_name="findings", help_text="The first to tell of it."
    )
    source = models.CharField(max_length=200, blank=True, help_text="That of its first report.")
    as_of = models.PositiveIntegerField(
        default=0, help_text="The `as_of` of the newest code that is known to have had it."
    )
    reason = models.TextField(blank=True, help_text="Why it was closed or dismissed.")
    closed_at = models.DateTimeField(null=True, blank=True)
    closed_with_task = models.BooleanField(
        default=False, help_text="The end of its task closed it, rather than a report or a person."
    )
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

    @property
    def has_open_task(self) -> bool:
        return self.task is not None and not Status(self.task.status).settled

    @property
    def can_be_corrected(self) -> bool:
        """Only prose can be misread. A test or a scan's result is closed by a later run, or dismissed."""
        is_prose = not self.tool and self.kind != findings.FindingKind.TEST_FAILURE
        is_current = self.state != self.State.DISMISSED and not hasattr(self, "repeat")
        return is_prose and not self.report.set_aside and is_current

    @property
    def awaits_run(self) -> bool:
        """Its fix is done, and no run has shown yet that the fix works."""
        return self.state == self.State.OPEN and self.task is not None and self.task.status == Status.DONE


class Sighting(Statement):
    """What one report said of one finding, in the report's own words, and what came of that."""

    class Outcome(models.TextChoices):
        NEW = "new"
        SEEN_AGAIN = "seen_again", "Seen again"
        CAME_BACK = "came_back", "Came back"
        CLOSED = "closed", "Closed by this report"
        ALREADY_CLOSED = "already_closed", "Already closed"
        DISMISSED = "dismissed", "Dismissed earlier"
        BEFORE_FIX = "before_fix", "From before its fix"
        UNPROVEN = "unproven", "Not closed: this code is no newer than the fault"
        HELD = "held", "Held with its report"

    report = models.ForeignKey(Report, models.CASCADE, related_name="sightings")
    finding = models.ForeignKey(
        Finding,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="sightings",
        help_text="Empty while its report is held.",
    )
    outcome = models.CharField(max_length=14, choices=Outcome)

    class Meta:
        ordering = ["id"]
