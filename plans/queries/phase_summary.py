"""What the email at the end of a phase tells."""

from typing import Any

from django.db.models import QuerySet

from plans.domain.plan import Origin, Status
from plans.models import Finding, Phase
from plans.queries.ready import OPEN

MOST_LISTED = 50


def phase_summary(phase: Phase) -> dict[str, Any]:
    project, tasks = phase.project, phase.tasks.filter(parent=None)
    findings = project.findings.filter(report__set_aside="")
    following = project.phases.filter(number__gt=phase.number).exclude(status=Phase.Status.COMPLETE).first()
    manual = project.tasks.filter(parent=None, manual=True, status__in=OPEN, phase__number__lte=phase.number)
    return {
        "project": {"name": project.name, "slug": project.slug},
        "phase": {"number": phase.number, "title": phase.title},
        "parts": [
            [
                "Built",
                _listed(tasks.filter(status=Status.DONE).exclude(origin=Origin.FINDING), "key", "commit"),
            ],
            ["Skipped", _listed(tasks.filter(status=Status.SKIPPED), "key", "note")],
            [
                "Findings fixed",
                _listed(findings.filter(state=Finding.State.FIXED, task__phase=phase), "severity", "file"),
            ],
            ["Findings still open", _listed(findings.filter(state=Finding.State.OPEN), "severity", "file")],
            ["Manual checks left", _listed(manual, "key")],
        ],
        "next": following
        and {
            "number": following.number,
            "title": following.title,
            "reason": following.reason,
            "tasks": following.tasks.filter(parent=None, status__in=OPEN).count(),
        },
    }


def _listed(rows: QuerySet[Any], *columns: str) -> dict[str, object]:
    return {
        "rows": list(rows.values("title", *columns)[:MOST_LISTED]),
        "more": max(rows.count() - MOST_LISTED, 0),
    }
