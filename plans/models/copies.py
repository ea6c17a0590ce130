from django.db import models

from plans.domain.plan import Plan
from plans.formats.plan_json import plan_from_data


class PlanCopy(models.Model):
    """A whole plan in the `json` format. It never changes, so revisions, drafts and runs share one copy."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="plan_copies", db_index=False)
    digest = models.CharField(max_length=64, help_text="A hash of its data.")
    data = models.JSONField()

    class Meta:
        verbose_name_plural = "plan copies"
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_copy_a_plan")]

    def __str__(self) -> str:
        return self.digest

    def as_value(self) -> Plan:
        return plan_from_data(self.data)
