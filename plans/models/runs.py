"""Planning runs, and the model calls that they make."""

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from plans.domain.plan import Engine
from plans.models.choices import choices_of
from plans.models.copies import PlanCopy
from plans.models.documents import DocumentVersion
from plans.planning.llm.calls import Answer
from plans.planning.progress import Step


class Run(models.Model):
    """A background job that plans. This row is the truth: a Celery message only wakes a worker."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Kind(models.TextChoices):
        PLAN = "plan"
        CHALLENGE = "challenge"
        ANSWERS = "answers", "Work in the answers"
        REVISE = "revise"
        SPLIT = "split"

    UNFINISHED = (Status.QUEUED, Status.RUNNING, Status.WAITING)

    project = models.ForeignKey("Project", models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.PLAN)
    engine = models.CharField(max_length=10, choices=choices_of(Engine))
    model = models.TextField(blank=True)
    afresh = models.BooleanField(default=False, help_text="Ignore the answers that earlier runs stored.")
    recorded = models.BooleanField(default=False, help_text="It replays the sample's recorded answers.")
    # Fixed when it is queued, so that a resumed run asks the same questions.
    sources = models.ManyToManyField(DocumentVersion, related_name="+")
    guidance = models.TextField(blank=True)
    setup = models.CharField(
        max_length=64, blank=True, help_text="A hash of all that steers it besides the design."
    )
    instruction = models.TextField(blank=True, help_text="How to revise the plan, or split the task.")
    subjects = models.JSONField(default=list, blank=True, help_text="The ids of its questions, or its task.")
    base = models.ForeignKey(
        PlanCopy,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="later_runs",
        help_text="The live plan, which its result is merged against.",
    )
    start = models.ForeignKey(
        PlanCopy,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="runs",
        help_text="The plan that it works on, unless it starts afresh.",
    )

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    error = models.TextField(blank=True)
    activity = models.TextField(blank=True, help_text="What it is waiting for, while a model is slow.")
    notices = models.JSONField(default=list, blank=True)
    started_by = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    lease = models.UUIDField(null=True, editable=False, help_text="Held by the worker that is running it.")
    due_at = models.DateTimeField(
        default=timezone.now, help_text="When its lease ends or, if it is queued, its message is sent again."
    )
    messages_sent = models.PositiveIntegerField(default=0)
    workers_lost = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["status", "due_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["project"],
                condition=Q(status__in=["queued", "running", "waiting"]),
                name="one_unfinished_run",
            )
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.slug, self.pk])

    @property
    def is_finished(self) -> bool:
        return self.status not in self.UNFINISHED

    @property
    def seconds(self) -> float:
        return (
            ((self.finished_at or timezone.now()) - self.started_at).total_seconds() if self.started_at else 0
        )


class RunStep(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    name = models.CharField(max_length=20)
    summary = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_step_a_name")]

    def __str__(self) -> str:
        return Step(self.name).label

    @property
    def status(self) -> str:
        """pending, running, done, or stopped where the run ended in the middle of it."""
        if self.finished_at:
            return "done"
        if not self.started_at:
            return "pending"
        return "stopped" if self.run.is_finished else "running"

    @property
    def seconds(self) -> float:
        end = self.finished_at or self.run.finished_at or timezone.now()
        return (end - self.started_at).total_seconds() if self.started_at else 0


class Call(models.Model):
    """One request to a model, and its answer."""

    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="calls")
    report = models.ForeignKey(
        "Report",
        models.CASCADE,
        null=True,
        related_name="calls",
        help_text="Set instead of the run, where the call read a report.",
    )
    key = models.CharField(
        max_length=64, db_index=True, help_text="A hash of the request, model and attempt."
    )
    name = models.TextField()
    step = models.CharField(max_length=20)
    model = models.TextField()
    attempt = models.PositiveIntegerField()
    system = models.TextField()
    prompt = models.TextField()
    schema = models.JSONField()
    asked_at = models.DateTimeField(default=timezone.now)

    answered_at = models.DateTimeField(null=True)
    answer = models.TextField(blank=True)
    cut_off = models.BooleanField(default=False)
    rejection = models.TextField(blank=True, help_text="Why the answer could not be used.")
    replayed = models.BooleanField(default=False, help_text="An earlier run paid for the answer.")
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=12, decimal_places=6, null=True, help_text="In US dollars.")
    seconds = models.FloatField(default=0)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_call_a_request")]

    def __str__(self) -> str:
        return self.name

    def as_answer(self) -> Answer:
        return Answer(
            text=self.answer,
            cut_off=self.cut_off,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cost=self.cost,
            seconds=self.seconds,
        )
