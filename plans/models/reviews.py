"""What stands between a draft and its approval."""

from django.db import models
from pydantic import TypeAdapter

from plans.domain import plan, review
from plans.models.choices import choices_of

PATCH = TypeAdapter(tuple[review.Change, ...])


class Question(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="questions")
    key = models.TextField("id")
    text = models.TextField()
    category = models.CharField(max_length=12, choices=choices_of(plan.Category))
    assumption = models.TextField(blank=True)
    blocking = models.BooleanField(default=False)
    answer = models.TextField(blank=True)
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
