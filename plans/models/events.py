"""The audit history. Each project, team and account has a chain of events, each sealed to the one before."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any, NoReturn

from django.db import models

from plans.models.event_types import EventType


class Chain(models.Model):
    """Remembers where its events end, so that removing the newest one shows too."""

    length = models.PositiveIntegerField(default=0)
    head = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"Chain {self.pk}"


class Via(models.TextChoices):
    """The door that a change came through."""

    PORTAL = "portal"
    API = "api", "API"
    ADMIN = "admin"
    COMMAND = "command"
    JOB = "job"
    WEBHOOK = "webhook"


class Event(models.Model):
    chain = models.ForeignKey(Chain, models.CASCADE, related_name="events", db_index=False)
    number = models.PositiveIntegerField()
    at = models.DateTimeField()
    actor = models.TextField(help_text="Who acted, in words: an address, a model, or Planner itself.")
    via = models.CharField(max_length=10, choices=Via)
    action = models.CharField(max_length=40)
    target = models.TextField(blank=True)
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)
    reason = models.TextField(blank=True)
    # Events outlive what they describe, so these two may point at rows that are gone.
    user = models.ForeignKey("User", models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    task = models.ForeignKey("Task", models.DO_NOTHING, null=True, db_constraint=False, related_name="events")
    previous_hash = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["-number"]
        indexes = [models.Index(fields=["chain", column, "-number"]) for column in ["actor", "action"]]
        constraints = [models.UniqueConstraint(fields=["chain", "number"], name="one_event_a_number")]

    def __str__(self) -> str:
        return f"{self.actor} {self.sentence}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("An event is never changed.")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("An event is never removed.")

    @property
    def sentence(self) -> str:
        """What the actor did: "uploaded version 2 of design.md"."""
        return EventType(self.action).sentence(self.target, (self.before or {}) | (self.after or {}))

    def seal(self) -> str:
        """The hash that this event should have."""
        return seal_of(self.previous_hash, self.number, sealed_time(self.at), self.content())

    def content(self) -> str:
        """All that is sealed, apart from its time and its place in the chain."""
        who = [self.actor, self.user_id, self.via]
        what = [self.action, self.target, self.task_id, self.before, self.after, self.reason]
        return json.dumps([*who, *what], sort_keys=True)


def sealed_time(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


def seal_of(previous_hash: str, number: int, at: str, content: str) -> str:
    """The hash of one JSON list of all four. Stored hashes depend on this recipe: never change it."""
    return hashlib.sha256(
        f'["{previous_hash}", {number}, "{at}", {content.removeprefix("[")}'.encode()
    ).hexdigest()
