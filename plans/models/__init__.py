"""The tables. They hold constraints and no behaviour that writes: that is for plans.actions."""

from plans.models.accounts import Membership, Role, Team, Token, User
from plans.models.assessments import Assessment, Problem
from plans.models.documents import Document, DocumentVersion, Element
from plans.models.event_types import EventType
from plans.models.events import Chain, Event, Via
from plans.models.findings import Finding, Report
from plans.models.projects import Project
from plans.models.reviews import Question, Waiver
from plans.models.revisions import Draft, Revision
from plans.models.runs import Call, Run, RunStep
from plans.models.tasks import Dependency, FormerId, Group, Link, Phase, Task, TaskFile

__all__ = [
    "Assessment",
    "Call",
    "Chain",
    "Dependency",
    "Document",
    "DocumentVersion",
    "Draft",
    "Element",
    "Event",
    "EventType",
    "Finding",
    "FormerId",
    "Group",
    "Link",
    "Membership",
    "Phase",
    "Problem",
    "Project",
    "Question",
    "Report",
    "Revision",
    "Role",
    "Run",
    "RunStep",
    "Task",
    "TaskFile",
    "Team",
    "Token",
    "User",
    "Via",
    "Waiver",
]
