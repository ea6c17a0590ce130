"""A plan under review: the checks' results, questions, objections, waivers, drafts and revisions."""

from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from plans.domain import plan, review
from plans.models.choices import choices_of
from plans.models.copies import PlanCopy
from plans.models.documents import DocumentVersion

PATCH = TypeAdapter(tuple[review.Change, ...])


class Question(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="questions")
    key = models.TextField("id")
    text = models.TextField()
    category = models.CharField(max_length=12, choices=choices_of(plan.Category))
    assumption = models.TextField(blank=True)
    blocking = models.BooleanField(default=False)
    answer = models.TextField(blank=True)
    worked_in = models.TextField(blank=True, help_text="The answer that its tasks are written to.")
    elements = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_question_an_id")]

    def __str__(self) -> str:
        return self.text

    def as_value(self) -> plan.Question:
        return plan.Question(
            id=self.key,
            text=self.text,
            category=plan.Category(self.category),
            assumption=self.assumption,
            blocking=self.blocking,
            answer=self.answer,
            worked_in=self.worked_in,
            elements=tuple(self.elements),
        )


class Objection(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="objections")
    key = models.TextField("id")
    raised_by = models.CharField(max_length=20, choices=choices_of(review.Reviewer))
    audit = models.CharField(max_length=20, choices=choices_of(review.Audit))
    text = models.TextField()
    round = models.IntegerField()
    tasks = models.JSONField(default=list, blank=True)
    elements = models.JSONField(default=list, blank=True)
    verdict = models.CharField(max_length=10, choices=choices_of(review.Ruling))
    decided_by = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    patch = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_objection_an_id")]

    def __str__(self) -> str:
        return self.text

    def as_value(self) -> review.Objection:
        return review.Objection(
            id=self.key,
            raised_by=review.Reviewer(self.raised_by),
            audit=review.Audit(self.audit),
            text=self.text,
            round=self.round,
            tasks=tuple(self.tasks),
            elements=tuple(self.elements),
            verdict=review.Ruling(self.verdict),
            decided_by=self.decided_by,
            reason=self.reason,
            patch=PATCH.validate_python(self.patch),
        )


class Waiver(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="waivers")
    code = models.CharField(max_length=40)
    subject = models.TextField(blank=True)
    reason = models.TextField()
    by = models.TextField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "code", "subject"], name="one_waiver_a_problem")
        ]

    def __str__(self) -> str:
        return f"{self.code} for {self.subject}"

    def as_value(self) -> plan.Waiver:
        return plan.Waiver(code=self.code, subject=self.subject, reason=self.reason, by=self.by)


class Assessment(models.Model):
    project = models.OneToOneField("Project", models.CASCADE, related_name="assessment")
    ok = models.BooleanField()
    score = models.PositiveSmallIntegerField()
    covered = models.PositiveIntegerField()
    total = models.PositiveIntegerField(help_text="The elements that need work.")
    headline = models.TextField()
    caveats = models.JSONField(help_text="What was not checked. Shown before the score.")
    waves = models.PositiveIntegerField()
    longest_chain = models.JSONField(help_text="Task ids, first to last.")
    digest = models.CharField(max_length=20, blank=True, help_text="A hash of the plan that was checked.")
    tally = models.TextField(blank=True, help_text="The sum behind the digest, in hexadecimal.")

    def __str__(self) -> str:
        return self.headline


class Problem(models.Model):
    class Level(models.TextChoices):
        ERROR = "error"
        WARNING = "warning"

    project = models.ForeignKey("Project", models.CASCADE, related_name="problems")
    code = models.CharField(max_length=40)
    level = models.CharField(max_length=7, choices=Level)
    message = models.TextField()
    subject = models.TextField(blank=True)
    tasks = models.JSONField(default=list)
    elements = models.JSONField(default=list)
    waivable = models.BooleanField()
    waived = models.BooleanField()
    rank = models.PositiveSmallIntegerField(default=0, help_text="Its check's place among the checks.")

    class Meta:
        ordering = ["waived", "level", "rank", "id"]

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Revision(models.Model):
    """The whole plan as it was at one moment. It is never changed."""

    class Cause(models.TextChoices):
        RUN = "run"
        IMPORT = "import"
        APPROVAL = "approval"
        RESTORE = "restore"
        EDITS = "edits"

    project = models.ForeignKey("Project", models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    cause = models.CharField(max_length=10, choices=Cause)
    plan = models.ForeignKey(PlanCopy, models.RESTRICT, related_name="revisions")
    base = models.ForeignKey(
        PlanCopy,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="later_revisions",
        help_text="The live plan that it changed, or proposed to.",
    )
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
    base = models.ForeignKey(
        PlanCopy,
        models.RESTRICT,
        related_name="later_drafts",
        help_text="The live plan as it stood when this was proposed.",
    )
    plan = models.ForeignKey(
        PlanCopy,
        models.RESTRICT,
        related_name="drafts",
        help_text="New tasks get their final ids only when it is accepted.",
    )
    sources = models.ManyToManyField(DocumentVersion, blank=True, related_name="+")
    author = models.TextField()
    reason = models.TextField(help_text="Where it came from, in a few words.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return f"Draft for {self.project}"
