"""A builder proposes work that it came across. The plan does not change until a person takes it up."""

import hashlib

from plans.actions.task_states import require_holder, working_on
from plans.domain.findings import FindingKind, Severity
from plans.models import EventType, Finding, Project, Sighting
from plans.queries.access import Actor
from plans.queries.findings import PROPOSAL_FORMAT
from plans.text.cleaning import one_line, required_text
from plans.text.secrets import mask


def propose_work(
    actor: Actor, project: Project, key: str, title: str, detail: str = "", claim: str = ""
) -> Finding:
    """Stores it as a low finding, which can be made a task or dismissed, and which no phase waits for.

    The same words give the same finding, even a dismissed one, so a retry or a second try adds nothing.
    """
    title = mask(one_line("The title", title, limit=200))
    detail = mask(detail.strip() and required_text("The detail", detail, limit=10_000))
    with working_on(actor, project, key) as (change, task):
        if claim:
            require_holder(actor, task.parent or task, claim)
        project, content = change.project, f"{title}\n\n{detail}".encode()
        digest = hashlib.sha256(content).hexdigest()
        if known := project.findings.filter(report__format=PROPOSAL_FORMAT, report__digest=digest).first():
            change.nothing_changed()
            return known
        number = change.chain.length + 1
        report = project.reports.create(
            name=f"Proposal from {task.key}",
            content=content,
            digest=digest,
            format=PROPOSAL_FORMAT,
            size=1,
            number=number,
            as_of=number,
            sent_by=actor.name,
        )
        said = {
            "kind": FindingKind.PROPOSAL,
            "severity": Severity.LOW,
            "state": Finding.State.OPEN,
            "title": title,
            "detail": detail,
        }
        finding = project.findings.create(report=report, owner=task, as_of=number, **said)
        report.sightings.create(finding=finding, outcome=Sighting.Outcome.NEW, **said)
        change.record(EventType.WORK_PROPOSED, task, after={"finding": finding.pk, "title": title})
    return finding
