"""What stands between a draft and its approval."""

from django.db import models

from plans.domain import plan
from plans.models.choices import choices_of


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
