"""A plan's phases, groups and tasks, and the links between them."""

from django.db import models
from django.db.models import Q
from django.urls import reverse
from pydantic import TypeAdapter

from plans.domain import ids, plan
from plans.domain.plan import Complexity, Origin, Plan, Status
from plans.domain.proof import Proof, ProofState
from plans.domain.pull_requests import PullState
from plans.models.choices import choices_of, one_of
from plans.models.pull_requests import PullRequest

PROOF = TypeAdapter(Proof)


class Phase(models.Model):
    class Status(models.TextChoices):
        PLANNED = "planned"
        ACTIVE = "active"
        IN_REVIEW = "in_review", "In review"
        COMPLETE = "complete"

    CURRENT = (Status.ACTIVE, Status.IN_REVIEW)

    project = models.ForeignKey("Project", models.CASCADE, related_name="phases")
    number = models.PositiveIntegerField()
    title = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    exit_criteria = models.JSONField(default=list, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PLANNED)
    started_at = models.DateTimeField(null=True, blank=True)
    completed_at = models.DateTimeField(null=True, blank=True)
    completions = models.PositiveIntegerField(
        default=0, help_text="A late fix can open the last phase again."
    )

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_phase_a_number"),
            models.UniqueConstraint(
                fields=["project"], condition=Q(status__in=["active", "in_review"]), name="one_active_phase"
            ),
        ]

    def __str__(self) -> str:
        return f"Phase {self.number}: {self.title}" if self.title else f"Phase {self.number}"

    @property
    def is_current(self) -> bool:
        return self.status in self.CURRENT


class Group(models.Model):
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="groups")
    key = models.CharField("id", max_length=16)
    position = models.PositiveIntegerField()
    title = models.TextField(blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["phase", "key"], name="one_group_an_id")]

    def __str__(self) -> str:
        return f"{self.key} {self.title}"


class Task(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="tasks")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="tasks")
    group = models.ForeignKey(Group, models.CASCADE, related_name="tasks")
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="subtasks",
        help_text="The top-level task that it goes with, however deep it lies.",
    )
    key = models.CharField("id", max_length=80)
    position = models.CharField(max_length=80, editable=False, help_text="Its id, spelled so that it sorts.")

    title = models.TextField()
    objective = models.TextField(blank=True)
    uses = models.JSONField(default=list, blank=True)
    acceptance = models.JSONField(default=list, blank=True)
    edge_cases = models.JSONField(default=list, blank=True)
    tests = models.JSONField(default=list, blank=True)
    gates = models.JSONField(default=list, blank=True)
    owner_type = models.TextField(blank=True)
    complexity = models.CharField(
        max_length=6, choices=choices_of(Complexity), default=Complexity.MEDIUM.value
    )
    manual = models.BooleanField(default=False)
    origin = models.CharField(max_length=8, choices=choices_of(Origin), default=Origin.DESIGN.value)
    source_id = models.TextField(blank=True)
    status = models.CharField(max_length=11, choices=choices_of(Status), default=Status.TODO.value)

    assignee = models.ForeignKey(
        "User", models.SET_NULL, null=True, blank=True, related_name="assigned_tasks"
    )
    # The last claim. It holds the task only while that is in progress.
    claim = models.CharField(max_length=32, blank=True)
    claimed_by = models.ForeignKey(
        "User", models.SET_NULL, null=True, blank=True, related_name="claimed_tasks"
    )
    agent = models.CharField(max_length=100, blank=True, help_text="Empty where a person holds it.")
    claim_expires_at = models.DateTimeField(null=True, blank=True, db_index=True)
    briefs = models.JSONField(
        default=list,
        editable=False,
        help_text="What each brief that the claim was given asks for, oldest first.",
    )
    follows = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="follow_ups",
        help_text="The done task whose work this one brings up to date.",
    )
    held_by = models.ForeignKey(
        "SchemaReport", models.SET_NULL, null=True, blank=True, related_name="held_tasks"
    )
    pull_link = models.ForeignKey(
        "PullLink",
        models.SET_NULL,
        null=True,
        editable=False,
        related_name="+",
        help_text="To the pull request that holds it, or that completed it.",
    )
    awaits_merge = models.BooleanField(
        default=False, editable=False, help_text="It is in progress only because its pull request holds it."
    )
    failures = models.PositiveIntegerField(default=0)
    note = models.TextField(blank=True, help_text="Why it is done, failed, blocked or skipped.")
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    commit = models.CharField(max_length=200, blank=True)
    verified = models.BooleanField(default=False, editable=False, help_text="It is done, and its proof held.")
    proof = models.JSONField(default=dict, editable=False, help_text="What came with its completion.")
    log = models.TextField(blank=True, editable=False, help_text="The end of its agent's output.")
    question = models.TextField(blank=True, editable=False, help_text="What it is on hold to have answered.")

    # Worked out from the graph whenever the plan changes shape, so that no page or claim has to.
    wave = models.PositiveIntegerField(null=True, editable=False)
    chain_length = models.PositiveIntegerField(default=1, editable=False)
    priority = models.PositiveIntegerField(
        default=1, editable=False, help_text="Fixes, then the longest chain."
    )
    validates = models.BooleanField(default=False, editable=False, help_text="It is in a V group.")

    around: Plan
    """No column: the plan as a claim or a heartbeat read it, so that the brief sent is the one recorded."""

    PROGRESS_FIELDS = (
        "status",
        "claim",
        "claimed_by",
        "agent",
        "claim_expires_at",
        "briefs",
        "held_by",
        "pull_link",
        "awaits_merge",
        "failures",
        "note",
        "started_at",
        "finished_at",
        "commit",
        "verified",
        "proof",
        "log",
        "question",
    )

    class Meta:
        ordering = ["position"]
        indexes = [
            models.Index(fields=["project", "position"]),
            models.Index(fields=["project", "parent", "position"]),
            models.Index(fields=["project", "status"]),
            models.Index(fields=["phase", "status", "parent", "-priority", "position"]),
        ]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_task_an_id"),
            one_of("status", Status, name="known_task_status"),
        ]

    def __str__(self) -> str:
        return f"{self.key} {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.project.slug, self.key])

    @property
    def place(self) -> ids.Place:
        return ids.place_of(self.key)

    @property
    def open_pull_request(self) -> PullRequest | None:
        pull = self.pull_link.pull_request if self.pull_link else None
        return pull if pull and pull.state == PullState.OPEN else None

    @property
    def needs_proof(self) -> bool:
        """A step is only progress, since its task is still to be proven. A manual step outlasts its task."""
        return self.project.require_proof and (self.manual or not self.parent_id)

    @property
    def proof_state(self) -> ProofState | None:
        if self.status != Status.DONE:
            return None
        return ProofState.VERIFIED if self._proven.verified else ProofState.REPORTED

    @property
    def proof_value(self) -> Proof:
        return PROOF.validate_python(self._proven.proof | {"commit": self._proven.commit})

    @property
    def _proven(self) -> "Task":
        """A task's gates include those of its steps, so its proof stands for all but the manual ones."""
        parent = self.parent
        return parent if parent and parent.verified and not self.manual else self

    @property
    def holder(self) -> str:
        if self.awaits_merge:
            return "its pull request"
        if not self.claimed_by:
            return self.agent or "someone who has left"
        return f"{self.agent}, for {self.claimed_by}" if self.agent else str(self.claimed_by)


class Interface(models.Model):
    """Its maker is named by id, since a draft may name a task that does not exist: the checks report it."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="interfaces")
    position = models.PositiveIntegerField(editable=False)
    name = models.TextField()
    definition = models.TextField(blank=True, help_text="Its exact shape.")
    made_by = models.TextField(blank=True, help_text="The id of the task that makes it.")
    assumed = models.BooleanField(default=False, help_text="The design leaves this shape open.")

    class Meta:
        ordering = ["position"]
        indexes = [models.Index(fields=["project", "name"]), models.Index(fields=["project", "made_by"])]

    def __str__(self) -> str:
        return self.name

    def as_value(self) -> plan.Interface:
        return plan.Interface(
            name=self.name, definition=self.definition, made_by=self.made_by, assumed=self.assumed
        )


class FormerId(models.Model):
    """An id that was given out after approval and is now retired. It is never given again."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="former_ids")
    key = models.CharField("id", max_length=80)
    task = models.ForeignKey(
        Task, models.SET_NULL, null=True, related_name="former_ids", help_text="Where it leads, if anywhere."
    )

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_former_id")]

    def __str__(self) -> str:
        return self.key


class Dependency(models.Model):
    """One task waits for another. A draft may name a task that does not exist: the checks report it."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="dependencies")
    on = models.ForeignKey(Task, models.CASCADE, null=True, related_name="dependents")
    unknown = models.TextField(blank=True, help_text="The id as it was written, where no task has it.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "dependencies"
        constraints = [
            models.UniqueConstraint(fields=["task", "on"], name="one_dependency_a_pair"),
            models.CheckConstraint(condition=Q(on=None) | Q(unknown=""), name="dependency_known_or_not"),
        ]

    def __str__(self) -> str:
        return f"{self.task.key} waits for {self.on.key if self.on else self.unknown}"


class Wait(models.Model):
    """The dependencies between top-level tasks, with those of their sub-tasks lifted up. Claims read these."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="waits")
    on = models.ForeignKey(Task, models.CASCADE, related_name="awaited_by")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.task.key} waits for {self.on.key}"


class Link(models.Model):
    """A task cites an element. As with a dependency, an id that leads nowhere is kept."""

    class Kind(models.TextChoices):
        COVERS = "covers"
        REFERENCES = "references"

    task = models.ForeignKey(Task, models.CASCADE, related_name="links")
    kind = models.CharField(max_length=10, choices=Kind)
    element = models.ForeignKey("Element", models.CASCADE, null=True, related_name="links")
    unknown = models.TextField(blank=True, help_text="The id as it was written, where no element has it.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["task", "kind", "element"], name="one_link_a_pair"),
            models.CheckConstraint(condition=Q(element=None) | Q(unknown=""), name="link_known_or_not"),
        ]

    def __str__(self) -> str:
        return f"{self.task.key} {self.kind} {self.element or self.unknown}"


class TaskFile(models.Model):
    task = models.ForeignKey(Task, models.CASCADE, related_name="files")
    owner = models.ForeignKey(
        Task, models.CASCADE, related_name="owned_files", help_text="The top-level task that it goes with."
    )
    path = models.TextField()
    key = models.TextField(db_index=True, help_text="The same for every spelling of one file.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.path
