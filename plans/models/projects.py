"""Projects and their settings."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from plans.domain.paths import DEFAULT_EXEMPT
from plans.domain.plan import Engine
from plans.models.choices import choices_of
from plans.models.documents import DocumentVersion

_BULKY = ("challenge", "contracts", "repository")


def default_exempt_files() -> list[str]:
    return list(DEFAULT_EXEMPT)


def bulk_of(path: str) -> list[str]:
    """The large columns to defer when a query joins a project, since a join bypasses the manager."""
    return [f"{path}__{name}" for name in _BULKY]


class ProjectManager(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        """Without the parts that grow with the plan, since every request reads a project."""
        return super().get_queryset().defer(*_BULKY)


class Project(models.Model):
    """One feature: its design, its one plan, and all that happened to them."""

    class State(models.TextChoices):
        EMPTY = "empty", "No plan yet"
        DRAFT = "draft"
        APPROVED = "approved", "In progress"
        COMPLETE = "complete"

    team = models.ForeignKey("Team", models.PROTECT, related_name="projects")
    name = models.CharField(max_length=200)
    slug = models.SlugField(max_length=80, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.EMPTY)
    branch = models.CharField(max_length=255, blank=True)
    guidance = models.TextField(blank=True, help_text="Decisions already made, and context for the planner.")
    require_review = models.BooleanField(default=True, help_text="A finished phase waits for a report.")
    require_proof = models.BooleanField(
        default=False, help_text="A token can complete a task only with proof that holds."
    )
    blueprint = models.BooleanField(
        default=False, help_text="The plan must also pass the blueprint's checks."
    )
    standard_tasks = models.BooleanField(
        default=False, help_text="Plan CI, deployment, a security scan and the like."
    )
    exempt_files = models.JSONField(
        default=default_exempt_files, blank=True, help_text="Patterns of files that any task may write."
    )
    claim_seconds = models.PositiveIntegerField(
        default=1800, help_text="How long a silent agent keeps a task."
    )
    timeout_seconds = models.PositiveIntegerField(
        default=1800, help_text="How long `planner build` gives an agent for one try."
    )
    retries = models.PositiveIntegerField(default=2, help_text="How often a failed task is handed out again.")
    archived = models.BooleanField(default=False)
    sample = models.BooleanField(default=False, help_text="Planner made it, from recorded calls.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    chain = models.OneToOneField("Chain", models.PROTECT, editable=False)

    # The head of the plan. Its phases, tasks and elements are rows of their own.
    title = models.TextField(blank=True)
    goal = models.TextField(blank=True)
    overview = models.JSONField(default=dict, blank=True)
    engine = models.CharField(max_length=10, choices=choices_of(Engine), blank=True)
    model = models.TextField(blank=True)
    fallbacks = models.JSONField(default=list, blank=True)
    date = models.TextField(blank=True)
    challenge = models.JSONField(null=True, blank=True)
    unapplied_answers = models.JSONField(
        default=list, blank=True, help_text="Questions whose answers wait for a run."
    )
    contracts = models.JSONField(default=dict, blank=True)
    patterns = models.JSONField(default=list, blank=True)
    repository = models.JSONField(null=True, blank=True)
    document_names = models.JSONField(default=list, blank=True)
    sources = models.ManyToManyField(
        DocumentVersion,
        blank=True,
        related_name="+",
        help_text="The versions that its elements point into.",
    )

    objects = ProjectManager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("plan", args=[self.slug])

    @property
    def has_plan(self) -> bool:
        return self.state != self.State.EMPTY

    @property
    def is_as_recorded(self) -> bool:
        """Whether it is the sample, and every run so far only replayed the recorded answers."""
        return self.sample and not self.runs.filter(recorded=False).exists()

    @property
    def is_approved(self) -> bool:
        return self.state in {self.State.APPROVED, self.State.COMPLETE}
