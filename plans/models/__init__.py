"""The tables. They hold constraints and no behaviour that writes: that is for plans.actions."""

from plans.models.accounts import Invitation, Membership, ModelConnection, Role, Team, Token, User
from plans.models.copies import PlanCopy
from plans.models.documents import Document, DocumentVersion, Element
from plans.models.engineering import Pattern, SchemaBaseline, SchemaReport, Snapshot
from plans.models.event_types import EventType
from plans.models.events import Chain, Event, Via
from plans.models.findings import Finding, Report, Sighting
from plans.models.outbox import Email, Notice, Outgoing, Post, Receiver
from plans.models.projects import Project
from plans.models.pull_requests import GitHook, HookDelivery, PullLink, PullRequest, PullReview
from plans.models.reviews import Assessment, Draft, Objection, Problem, Question, Revision, Waiver
from plans.models.runs import Call, Run, RunStep
from plans.models.tasks import Dependency, FormerId, Group, Interface, Link, Phase, Task, TaskFile, Wait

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
    "GitHook",
    "Group",
    "HookDelivery",
    "Interface",
    "Invitation",
    "Link",
    "Membership",
    "ModelConnection",
    "Notice",
    "Objection",
    "Outgoing",
    "Pattern",
    "Phase",
    "PlanCopy",
    "Post",
    "Problem",
    "Project",
    "PullLink",
    "PullRequest",
    "PullReview",
    "Question",
    "Receiver",
    "Report",
    "Revision",
    "Role",
    "Run",
    "RunStep",
    "SchemaBaseline",
    "SchemaReport",
    "Sighting",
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
