"""Accounts, teams and tokens, and the site's model."""

import hashlib

from cryptography.fernet import Fernet
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.db.models.functions import Lower
from django.utils.timezone import now

from plans.models.choices import one_of
from plans.models.encryption import cipher


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    is_active = models.BooleanField(default=True)
    is_staff = models.BooleanField(default=False)
    timezone = models.CharField(max_length=64, blank=True, help_text="Empty for the browser's own.")
    question_emails = models.BooleanField(
        default=True, help_text="Be told of an agent's or a run's question."
    )
    approval_emails = models.BooleanField(
        default=True, help_text="Be told of what waits for a lead's approval."
    )
    failure_emails = models.BooleanField(default=True, help_text="Be told when work fails.")
    mention_emails = models.BooleanField(default=True, help_text="Be told when a comment mentions you.")
    assignment_emails = models.BooleanField(default=True, help_text="Be told when a task is assigned to you.")
    phase_emails = models.BooleanField(default=True, help_text="Be told when a phase is complete.")
    created_at = models.DateTimeField(default=now, editable=False)
    chain = models.OneToOneField("Chain", models.PROTECT, editable=False)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "email"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("email"), name="one_account_an_address")]

    def __str__(self) -> str:
        return self.name or self.email


class Team(models.Model):
    name = models.CharField(max_length=100, unique=True)
    slug = models.SlugField(max_length=80, unique=True)
    created_at = models.DateTimeField(default=now, editable=False)
    chain = models.OneToOneField("Chain", models.PROTECT, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    MEMBER = "member"
    LEAD = "lead"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "user"], name="one_role_in_a_team"),
            one_of("role", Role.values, name="known_role"),
        ]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.team}"


class Invitation(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role)
    expires_at = models.DateTimeField()
    invited_by = models.ForeignKey(
        User, models.CASCADE, null=True, editable=False, related_name="invitations"
    )

    class Meta:
        ordering = ["email"]
        constraints = [models.UniqueConstraint(fields=["team", "email"], name="one_invitation_an_address")]

    def __str__(self) -> str:
        return f"{self.email} to {self.team}"


class Token(models.Model):
    """An API token. Only its hash is kept: it is long and random, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    hint = models.CharField(max_length=12, help_text="Its first characters, to tell it from others.")
    digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(
        "Project", models.CASCADE, null=True, blank=True, help_text="The one project that it opens, if set."
    )
    created_at = models.DateTimeField(default=now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False, help_text="To within a few minutes.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= now()

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()


class ModelConnection(models.Model):
    """The model that a superuser connected in Settings. There is at most one."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    model = models.CharField(max_length=200)
    review_model = models.CharField(max_length=200, blank=True)
    url = models.CharField(max_length=500, blank=True)
    context = models.PositiveIntegerField(null=True, blank=True)
    effort = models.CharField(max_length=10, blank=True)
    encrypted_key = models.TextField(blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_model_connection")]

    def __str__(self) -> str:
        return self.model

    @staticmethod
    def cipher() -> Fernet:
        return cipher("model key")
