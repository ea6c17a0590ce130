"""Everything that can happen, and how History says it. Adding an event is one line here."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import models


class EventType(models.TextChoices):
    """The label is a sentence. It may name `target`, and any field of the event's `before` or `after`."""

    ACCOUNT_CREATED = "account.created", "created the account {target}"
    ACCOUNT_PROMOTED = "account.promoted", "made {target} an administrator"
    PASSWORD_SET = "account.password_set", "set the password of {target}"
    TOKEN_CREATED = "token.created", "created the token {target}"
    TOKEN_REVOKED = "token.revoked", "revoked the token {target}"

    TEAM_CREATED = "team.created", "created the team {target}"
    MEMBER_ADDED = "member.added", "added {target} as a {role}"
    ROLE_CHANGED = "member.role_changed", "made {target} a {role}"

    PROJECT_CREATED = "project.created", "created the project {name}"
    PROJECT_CHANGED = "project.changed", "changed the project's settings"
    DOCUMENT_UPLOADED = "document.uploaded", "uploaded version {version} of {target}"
    DOCUMENT_REMOVED = "document.removed", "took {target} out of the design"

    RUN_QUEUED = "run.queued", "started run {target} with the {engine} engine"
    RUN_STARTED = "run.started", "began work on run {target}"
    RUN_INTERRUPTED = "run.interrupted", "queued run {target} again after its worker stopped"
    RUN_SUCCEEDED = "run.succeeded", "finished run {target}"
    RUN_FAILED = "run.failed", "could not finish run {target}"
    RUN_CANCELLED = "run.cancelled", "cancelled run {target}"
    RUN_RESUMED = "run.resumed", "resumed run {target}"

    PLAN_DRAFTED = "plan.drafted", "drafted revision {revision} of the plan, with {tasks} tasks"

    def sentence(self, target: str, details: Mapping[str, object]) -> str:
        return str(self.label).format_map(defaultdict(str, {**details, "target": target}))
