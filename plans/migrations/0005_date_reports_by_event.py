"""Gives stored reports their event numbers, and stored findings their sources, tools and first sightings.

It is apart from the change to the tables, since PostgreSQL cannot alter a table with deferred checks pending.
"""

import re
from typing import Any

from django.db import migrations

SAID = ["kind", "severity", "state", "title", "detail", "file", "line", "end_line", "test", "tool"]
TOOL = re.compile(r"^Reported by (.+?)(?:, rule .*|\.(?: \S+)?)\Z", re.MULTILINE)


def date_reports(apps: Any, schema_editor: object) -> None:
    for project in apps.get_model("plans", "Project").objects.only("chain"):
        events = apps.get_model("plans", "Event").objects.filter(
            chain=project.chain_id, action="report.received"
        )
        numbers = {after["report"]: number for after, number in events.values_list("after", "number")}
        first_heard: dict[str, int] = {}
        for report in project.reports.defer("content").order_by("pk"):
            report.number = report.as_of = numbers.get(report.pk, 0)
            if report.commit and not report.set_aside:
                is_hash = re.fullmatch("[0-9a-fA-F]{7,64}", report.commit)
                commit = report.commit[:7].lower() if is_hash else report.commit
                report.as_of = first_heard.setdefault(commit, report.number)
            report.save(update_fields=["number", "as_of"])
            sight_findings(apps.get_model("plans", "Sighting").objects, report)
        # Later sightings were not recorded, so an open finding may have been in its source's newest report.
        counted = project.reports.filter(set_aside="").order_by("as_of")
        for source, as_of in dict(counted.values_list("source", "as_of")).items():
            project.findings.filter(state="open", source=source).update(as_of=as_of)


def sight_findings(sightings: Any, report: Any) -> None:
    for finding in report.findings.select_related("task"):
        tool = TOOL.search(finding.detail) if report.format == "sarif" else None
        finding.tool, finding.source, finding.as_of = tool[1] if tool else "", report.source, report.as_of
        with_task = finding.task and finding.closed_at and finding.closed_at == finding.task.finished_at
        finding.closed_with_task = bool(with_task) or bool(
            re.match(r"Its task, \S+, was removed", finding.reason)
        )
        said = {name: getattr(finding, name) for name in SAID}
        if finding.task or finding.reason or finding.state == "dismissed":
            said["state"] = "open"
        if report.set_aside and not finding.task:
            sightings.create(report=report, outcome="held", **said)
        else:
            outcome = "came_back" if finding.repeats_id else "new"
            sightings.create(report=report, finding=finding, outcome=outcome, **said)
        finding.save()


class Migration(migrations.Migration):
    dependencies = [("plans", "0004_sightings")]

    operations = [migrations.RunPython(date_reports, migrations.RunPython.noop)]
