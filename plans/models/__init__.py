"""The tables. They hold constraints and no behaviour that writes: that is for plans.actions."""

from plans.models.accounts import Invitation, Membership, Role, Team, Token, User
from plans.models.assessments import Assessment, Problem
from plans.models.connections import ModelConnection
from plans.models.documents import Document, DocumentVersion, Element
from plans.models.engineering import Pattern, SchemaReport, Snapshot
from plans.models.event_types import EventType
from plans.models.events import Chain, Event, Via
from plans.models.findings import Finding, Report
from plans.models.outbox import Email
from plans.models.projects import Project
from plans.models.reviews import Objection, Question, Waiver
from plans.models.revisions import Draft, Revision
from plans.models.runs import Call, Run, RunStep
from plans.models.tasks import Dependency, FormerId, Group, Link, Phase, Task, TaskFile, Wait

__all__ = [
    "Assessment",
    "Call",
    "Chain",
    "Dependency",
    "Document",
    "DocumentVersion",
    "Draft",
    "Element",
    "Email",
    "Event",
    "EventType",
    "Finding",
    "FormerId",
    "Group",
    "Invitation",
    "Link",
    "Membership",
    "ModelConnection",
    "Objection",
    "Pattern",
    "Phase",
    "Problem",
    "Project",
    "Question",
    "Report",
    "Revision",
    "Role",
    "Run",
    "RunStep",
    "SchemaReport",
    "Snapshot",
    "Task",
    "TaskFile",
    "Team",
    "Token",
    "User",
    "Via",
    "Wait",
    "Waiver",
]
