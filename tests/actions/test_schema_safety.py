"""Whichever way a HIGH change reaches the plan, only a lead's approval of that change frees its tasks."""

import json
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps

from plans.actions.documents import Upload, remove_document, upload_documents
from plans.actions.drafts import import_plan, reject_draft
from plans.blueprint.schema_diff import schema_changes, tasks_touched
from plans.domain.contracts import Column, Table
from plans.models import Project, SchemaBaseline, SchemaReport
from tests.builders import plan, task
from tests.cast import Api, work_queued_runs

P = "/projects/notes"
DESIGN = """# Notes

A Python service on PostgreSQL, tested with pytest.

## Schema

The table is created in `notes/migrations/0001.sql`.

```sql
CREATE TABLE notes (id BIGINT PRIMARY KEY, {columns});
{more}
```
"""
BOTH, BODY = "body TEXT, author TEXT", "body TEXT"


class Notes:
    def __init__(self, lead):
        self.lead, self.api = lead, Api(lead)
        self.post("/projects", {"name": "Notes", "standard_tasks": False, "require_review": False})
        self.upload(BOTH)
        self.go_live()

    @property
    def project(self):
        return Project.objects.get(slug="notes")

    def post(self, path, data=None):
        answer = self.api.post(path, data or {})
        assert answer.status_code < 300, answer.text

    def upload(self, columns, name="design.md", more=""):
        text = DESIGN.format(columns=columns, more=more)
        upload_documents(self.lead, self.project, [Upload(name, text.encode())])

    def plan(self):
        self.post(f"{P}/runs")
        work_queued_runs()

    def go_live(self):
        self.plan()
        self.post(f"{P}/plan/approve")

    def reports(self, state="pending"):
        return [
            each for each in self.api.get(f"{P}/schema-reports").json()["items"] if each["state"] == state
        ]

    def approve(self, report):
        return self.api.post(f"{P}/schema-reports/{report['id']}/approve", {}).status_code

    def waiting(self):
        """What the pending reports would lose."""
        changes = (change for report in self.reports() for change in report["changes"])
        return {change["column"] or change["table"] for change in changes if change["risk"] == "HIGH"}

    def holds(self):
        return self.project.tasks.filter(status="blocked").exists()


@pytest.fixture
def notes(lead):
    return Notes(lead)


@pytest.mark.parametrize("out_first", [True, False])
def test_a_document_under_another_name_is_held(notes, out_first):
    steps = [
        lambda: remove_document(notes.lead, notes.project, "design.md"),
        lambda: notes.upload(BODY, "v2.md"),
    ]
    for step in steps if out_first else reversed(steps):
        step()
    assert (notes.waiting(), notes.holds()) == ({"author"}, True)
    notes.go_live()
    assert (notes.waiting(), notes.holds()) == ({"author"}, True)


def test_the_old_file_lifts_no_hold_until_the_plan_has_the_column_again(notes):
    notes.upload(BODY)
    [report] = notes.reports()
    notes.go_live()
    notes.upload(BOTH)
    assert ([each["id"] for each in notes.reports()], notes.holds()) == ([report["id"]], True)
    notes.go_live()
    assert (notes.waiting(), notes.holds()) == (set(), False)


def test_a_draft_is_held_until_it_is_rejected(notes):
    notes.upload(BODY)
    notes.plan()
    notes.upload(BOTH)
    assert notes.waiting() == {"author"}
    reject_draft(notes.lead, notes.project)
    assert (notes.waiting(), notes.holds()) == (set(), False)


def test_an_imported_plan_that_drops_a_column_is_held(notes):
    data = notes.api.get(f"{P}/plan").json()
    del data["contracts"]["tables"][0]["columns"][-1]
    remove_document(notes.lead, notes.project, "design.md")
    import_plan(notes.lead, notes.project, [Upload("plan.json", json.dumps(data).encode())])
    assert notes.waiting() == {"author"}
    notes.post(f"{P}/plan/approve")
    assert (notes.waiting(), notes.holds()) == ({"author"}, True)


def test_a_restore_that_drops_a_column_is_held(notes):
    first = notes.project.revisions.first().number
    notes.upload(f"{BOTH}, title TEXT")
    notes.go_live()
    assert (len(notes.reports("noted")), notes.holds()) == (1, False)
    notes.post(f"{P}/revisions/{first}/restore")
    assert (notes.waiting(), notes.holds()) == ({"title"}, True)


def test_a_report_from_a_stale_page_approves_no_other_change(notes):
    notes.upload(BODY)
    [seen] = notes.reports()
    notes.upload("title TEXT")
    assert notes.approve(seen) == 409
    assert (notes.waiting(), notes.holds()) == ({"author", "body"}, True)


def test_approving_one_report_leaves_the_hold_of_another(notes):
    notes.upload(BODY)
    notes.go_live()
    [live] = notes.reports()
    notes.upload("title TEXT")
    assert notes.approve(live) == 200
    assert (notes.waiting(), notes.holds()) == ({"body"}, True)


def test_an_approval_lasts_until_its_change_is_live_and_serves_once(notes):
    notes.upload("body TEXT, title TEXT")
    assert notes.approve(*notes.reports()) == 200
    notes.upload("body TEXT, title TEXT, tag TEXT")
    notes.go_live()
    assert (notes.waiting(), notes.holds()) == (set(), False)
    notes.upload(f"{BOTH}, title TEXT, tag TEXT")
    notes.go_live()
    notes.upload("body TEXT, title TEXT, tag TEXT")
    assert notes.waiting() == {"author"}


def test_a_table_that_came_while_a_report_waited_cannot_go_unseen(notes):
    notes.upload(BODY, more="CREATE TABLE tags (name TEXT);")
    [report] = notes.reports()
    notes.go_live()
    assert [each["id"] for each in notes.reports()] == [report["id"]]
    notes.upload(BODY)
    assert notes.waiting() == {"author", "tags"}


@pytest.mark.parametrize("is_live", [False, True])
def test_a_report_that_waited_before_baselines_were_stored_still_waits(notes, is_live):
    notes.upload(BODY)
    if is_live:
        notes.go_live()
    [report] = notes.reports()
    SchemaBaseline.objects.all().delete()
    SchemaReport.objects.update(is_open=False)
    import_module("plans.migrations.0003_schema_baseline").set_baselines(apps, None)

    upload_documents(notes.lead, notes.project, [Upload("more.md", b"The service must log each request.")])
    assert ([each["id"] for each in notes.reports()], notes.holds()) == ([report["id"]], True)


def test_a_design_that_is_over_a_lowered_limit_can_be_taken_apart(notes, settings):
    notes.upload(BOTH, "copy.md")
    notes.upload(BOTH, "other.md")
    settings.LIMITS = replace(settings.LIMITS, design_bytes=100)
    remove_document(notes.lead, notes.project, "other.md")
    assert notes.project.documents.exclude(current=None).count() == 2


@pytest.mark.parametrize(
    ("column", "title", "held"),
    [
        ("author", "Show `author` in the list", True),
        ("author", "Sort by author", True),
        ("created_at", "Show createdAt", True),
        ("pen_name", "Ask for a pen name", True),
        ("author", "Authorise each request", False),
    ],
)
def test_a_task_that_names_the_column_alone_is_touched(column, title, held):
    old, new = (
        [Table(name="notes", columns=tuple(Column(name=n) for n in ns))] for ns in [["id", column], ["id"]]
    )
    assert bool(tasks_touched(plan(task("P1.1.1", title)), schema_changes(old, new))) == held
