"""A project's webhook, the pull requests that it has told of, and their reviews."""

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from plans.domain.pull_requests import PullState, Verdict
from plans.models.choices import choices_of


class GitHook(models.Model):
    project = models.OneToOneField("Project", models.CASCADE, related_name="git_hook")
    salt = models.CharField(max_length=64, editable=False)
    trusted = models.JSONField(
        default=list, blank=True, help_text="Logins that count as the team's, whatever the forge says."
    )
    repository = models.TextField(blank=True, help_text="The address of the one that it last heard from.")
    refused_at = models.DateTimeField(
        null=True, blank=True, help_text="Of the last request with a bad signature. No more is kept of those."
    )

    def __str__(self) -> str:
        return f"The webhook of {self.project}"

    @property
    def secret(self) -> str:
        """Made from the secret key, so a copy of the database alone cannot sign a delivery.

        The prefix is what has it masked, should someone paste it into a review or a log.
        """
        return f"whsec_{salted_hmac('git hook', self.salt, algorithm='sha256').hexdigest()}"


class HookDelivery(models.Model):
    """What came of one signed delivery. Only the latest are kept."""

    hook = models.ForeignKey(GitHook, models.CASCADE, related_name="deliveries")
    at = models.DateTimeField(default=timezone.now)
    forge = models.CharField(max_length=20)
    event = models.TextField()
    number = models.PositiveIntegerField(null=True, help_text="That of its pull request.")
    outcome = models.TextField()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "hook deliveries"

    def __str__(self) -> str:
        return f"{self.forge} {self.event}"


class PullRequest(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="pull_requests")
    url = models.CharField(max_length=500)
    number = models.PositiveIntegerField()
    forge_id = models.CharField(
        max_length=20, blank=True, help_text="It stays the same when the repository is renamed or moved."
    )
    trusted = models.BooleanField(default=False, help_text="One of the team opened it.")
    title = models.TextField(blank=True, help_text="Empty for a stranger's, as its branch is.")
    branch = models.CharField(max_length=255, blank=True)
    base = models.CharField(max_length=255, blank=True, help_text="The branch that it merges into.")
    commits = models.JSONField(default=list, help_text="The heads that its branch has had, the newest last.")
    state = models.CharField(max_length=6, choices=choices_of(PullState), default=PullState.OPEN.value)
    merge_commit = models.CharField(max_length=64, blank=True)
    updated_at = models.DateTimeField(null=True, help_text="By the forge's clock. It orders the deliveries.")
    digests = models.JSONField(default=list, help_text="Of the deliveries that bear that very time.")
    changes_requested = models.BooleanField(default=False, help_text="And no builder has answered yet.")
    requested_by = models.JSONField(default=list, help_text="The reviewers whose requests stand.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "url"], name="one_pull_request_an_address")]

    def __str__(self) -> str:
        return f"pull request #{self.number}"

    @property
    def commit(self) -> str:
        return str(self.commits[-1]) if self.commits else ""

    @property
    def details(self) -> dict[str, object]:
        """For an event."""
        return {"pull_request": self.url, "number": self.number}

    def add_commit(self, commit: str) -> None:
        if commit:
            self.commits = [*(each for each in self.commits[-50:] if each != commit), commit]


class PullLink(models.Model):
    """A pull request names a task. An id that leads to none is kept, so that its merge can be shown."""

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="links")
    key = models.CharField("id", max_length=80, help_text="As the pull request has it.")
    task = models.ForeignKey("Task", models.SET_NULL, null=True, related_name="pull_links")
    active = models.BooleanField(
        default=True, db_index=True, help_text="It holds its task, or its merge has yet to complete it."
    )
    problem = models.TextField(blank=True, help_text="Why it has no task, or its merge has not completed it.")
    tried_at = models.PositiveIntegerField(
        default=0, help_text="The event at which its merge was last tried."
    )
    terms = models.JSONField(default=list, help_text="What the brief that the work was done to asks for.")
    proof = models.JSONField(default=dict, help_text="The last that a builder sent.")
    note = models.TextField(blank=True, help_text="What its builder left for later tasks.")
    handed_over = models.BooleanField(
        default=False, help_text="The task's holder said that it is the task's."
    )
    needs_check = models.BooleanField(default=False, help_text="No proof has come for its merge commit.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["pull_request", "key"], name="one_link_an_id")]

    def __str__(self) -> str:
        return f"{self.pull_request} for {self.key}"

    @property
    def standing(self) -> str:
        """In a few words, for a page."""
        pull = self.pull_request
        if pull.state == PullState.OPEN:
            return "Changes requested" if pull.changes_requested else "In review"
        return "Merged, but not done" if self.active else pull.state.capitalize()


class PullReview(models.Model):
    """A review, a comment, or what one source's reports say of the branch."""

    class Stage(models.TextChoices):
        NEW = "new"
        TAKEN = "taken", "In the brief of a claim"
        ANSWERED = "answered"

    pull_request = models.ForeignKey(PullRequest, models.CASCADE, related_name="reviews")
    key = models.CharField(max_length=300)
    author = models.TextField()
    verdict = models.CharField(max_length=9, choices=choices_of(Verdict))
    text = models.TextField(blank=True)
    at = models.DateTimeField()
    commit = models.CharField(
        max_length=200, blank=True, help_text="For reports, the one that they are about."
    )
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.NEW)
    rounds = models.PositiveIntegerField(
        null=True, help_text="For reports, how many builders have answered them. Empty for a person's review."
    )

    class Meta:
        ordering = ["at", "id"]
        constraints = [models.UniqueConstraint(fields=["pull_request", "key"], name="one_review_a_key")]

    def __str__(self) -> str:
        return f"{self.author} on {self.pull_request}"
