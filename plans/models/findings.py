from django.db import models


class Report(models.Model):
    """A review or a test run, as it was sent."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="reports")
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    digest = models.CharField(max_length=64)
    source = models.CharField(max_length=200, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    commit = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class Finding(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="findings")
    report = models.ForeignKey(Report, models.CASCADE, related_name="findings")
    kind = models.CharField(max_length=12)
    severity = models.CharField(max_length=7)
    state = models.CharField(max_length=10)
    title = models.TextField()
    detail = models.TextField(blank=True)
    file = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True, blank=True)
    end_line = models.PositiveIntegerField(null=True, blank=True)
    task = models.ForeignKey("Task", models.SET_NULL, null=True, blank=True, related_name="findings")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title
