"""Everything that can happen, and how History says it. Adding an event is one line here."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import models


class EventType(models.TextChoices):
    """The label is a sentence. It may name `target`, and any field of the event's `before` or `after`."""

    ACCOUNT_CREATED = "account.created", "created the account {target}"
    ACCOUNT_PROMOTED = "account.promoted", "made {target} an administrator"
    PASSWORD_SET = "account.password_set", "set the password of {target}"
    ACCOUNT_CHANGED = "account.changed", "changed the settings of {target}"
    RESET_REQUESTED = "account.reset_requested", "asked for a link to reset the password of {target}"
    MODEL_CONNECTED = "model.connected", "connected the model {target}"
    MODEL_DISCONNECTED = "model.disconnected", "disconnected the model {target}"
    TOKEN_CREATED = "token.created", "created the token {target}"
    TOKEN_REVOKED = "token.revoked", "revoked the token {target}"

    TEAM_CREATED = "team.created", "created the team {target}"
    MEMBER_ADDED = "member.added", "added {target} as a {role}"
    ROLE_CHANGED = "member.role_changed", "made {target} a {role}"
    MEMBER_JOINED = "member.joined", "joined as a {role}"
    MEMBER_REMOVED = "member.removed", "took {target} out of the team"
    MEMBER_INVITED = "member.invited", "invited {target} as a {role}"
    INVITATION_WITHDRAWN = "member.invitation_withdrawn", "withdrew the invitation to {target}"

    PROJECT_CREATED = "project.created", "created the project {name}"
    PROJECT_CHANGED = "project.changed", "changed the project's settings"
    PROJECT_ARCHIVED = "project.archived", "archived the project"
    PROJECT_UNARCHIVED = "project.unarchived", "took the project out of the archive"
    PROJECT_DELETED = "project.deleted", "deleted the project {name}"
    DOCUMENT_UPLOADED = "document.uploaded", "uploaded version {version} of {target}"
    DOCUMENT_REMOVED = "document.removed", "took {target} out of the design"

    RUN_QUEUED = "run.queued", "started run {target} ({kind}) with the {engine} engine"
    RUN_STARTED = "run.started", "began work on run {target}"
    RUN_INTERRUPTED = "run.interrupted", "queued run {target} again after its worker stopped"
    RUN_SUCCEEDED = "run.succeeded", "finished run {target}"
    RUN_FAILED = "run.failed", "could not finish run {target}"
    RUN_CANCELLED = "run.cancelled", "cancelled run {target}"
    RUN_RESUMED = "run.resumed", "resumed run {target}"
    CALL_ANSWERED = "call.answered", "relayed an answer to {target} in run {run}"

    PLAN_DRAFTED = "plan.drafted", "drafted revision {revision} of the plan, with {tasks} tasks"
    PLAN_IMPORTED = "plan.imported", "imported revision {revision} of the plan, with {tasks} tasks"
    PLAN_APPROVED = "plan.approved", "approved revision {revision} of the plan"
    PLAN_RESTORED = "plan.restored", "restored revision {restored} as revision {revision}"
    EDITS_KEPT = "plan.edits_kept", "kept the edited plan as revision {revision}, before it was replaced"
    DRAFT_PROPOSED = "draft.proposed", "proposed a draft with {changes} changes"
    DRAFT_ACCEPTED = "draft.accepted", "accepted the draft"
    DRAFT_REJECTED = "draft.rejected", "rejected the draft"
    QUESTION_ANSWERED = "question.answered", "answered question {target}"
    OBJECTION_DISMISSED = "objection.dismissed", "dismissed objection {target}"
    OBJECTION_MENDED = "objection.mended", "marked objection {target} as mended"
    CHECK_WAIVED = "check.waived", "waived {code} for {target}"
    WAIVER_WITHDRAWN = "check.waiver_withdrawn", "withdrew the waiver of {code} for {target}"

    PLAN_EDITED = "plan.edited", "edited the overview"
    PHASE_ADDED = "phase.added", "added the phase {target}"
    PHASE_EDITED = "phase.edited", "edited the phase {target}"
    PHASE_REMOVED = "phase.removed", "removed the phase {target}"
    GROUP_ADDED = "group.added", "added the group {target}"
    GROUP_EDITED = "group.edited", "renamed the group {target}"
    GROUP_REMOVED = "group.removed", "removed the group {target}"
    ELEMENT_EDITED = "element.edited", "reclassed {target}"
    TASK_ADDED = "task.added", "added {target}: {title}"
    TASK_EDITED = "task.edited", "edited {target}"
    TASK_MOVED = "task.moved", "moved a task to {target}"
    TASK_REMOVED = "task.removed", "removed {target}: {title}"

    TASK_ASSIGNED = "task.assigned", "assigned {target} to {assignee}"
    TASK_COMMENTED = "task.commented", "commented on {target}"
    TASK_CLAIMED = "task.claimed", "claimed {target}"
    TASK_RELEASED = "task.released", "released {target}"
    CLAIM_EXPIRED = "task.claim_expired", "took {target} back from {agent}, whose claim ran out"
    TASK_COMPLETED = "task.completed", "completed {target}"
    TASK_REOPENED = "task.reopened", "reopened {target}"
    TASK_FAILED = "task.failed", "could not finish {target}"
    TASK_RETRIED = "task.retried", "put {target} back in the queue"
    TASK_BLOCKED = "task.blocked", "put {target} on hold"
    TASK_SKIPPED = "task.skipped", "skipped {target}"
    PHASE_STARTED = "phase.started", "made phase {target} active"
    PHASE_IN_REVIEW = "phase.in_review", "put phase {target} in review"
    PHASE_COMPLETED = "phase.completed", "completed phase {target}"

    SCHEMA_CHANGED = "schema.changed", "changed the schema, at {risk} risk (report {target})"
    SCHEMA_APPROVED = "schema.approved", "approved the change to the schema in report {target}"
    SNAPSHOT_UPLOADED = "repository.uploaded", "uploaded {target} as the repository, with {files} files"
    SNAPSHOT_REMOVED = "repository.removed", "removed {target}, the snapshot of the repository"
    PATTERN_SAVED = "pattern.saved", "saved the pattern {target}"
    PATTERN_REMOVED = "pattern.removed", "removed the pattern {target}"

    REPORT_RECEIVED = "report.received", "sent the report {target}, with {findings} findings"
    FINDING_CLOSED = "finding.closed", "closed finding {target}: {title}"
    FINDING_DISMISSED = "finding.dismissed", "dismissed finding {target}: {title}"

    def sentence(self, target: str, details: Mapping[str, object]) -> str:
        return str(self.label).format_map(defaultdict(str, {**details, "target": target}))
