"""What the checks last said. It is stored at each change of the plan's shape, so pages need not run them."""

from django.db import models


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

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
