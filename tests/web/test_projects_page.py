"""The Projects page and its routes in the API: what waits for a person, and each project's pace."""

from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from plans.actions import tasks
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan, import_plan
from plans.actions.projects import set_archived
from plans.actions.questions import ask_about_task
from plans.actions.run_work import claim_run, fail_run
from plans.actions.runs import cancel_run, start_run
from plans.domain.plan import Status
from plans.store.loading import load_plan
from tests.builders import sound_plan, task
from tests.cast import Api, work_queued_runs
from tests.hooked import Hooked
from tests.scenes import QUESTION, approved, drafted, plan_file, work_all


def portal_of(actor):
    client = Client()
    client.force_login(actor.user)
    return client


def waiting_for(actor):
    """By kind and subject. The page links to the same places, and each of them opens."""
    items, portal = Api(actor).get("/account/waiting").json()["items"], portal_of(actor)
    page = portal.get("/").text
    for item in items:
        assert f'href="{urlsplit(item["url"])._replace(scheme="", netloc="").geturl()}"' in page
        assert portal.get(item["url"]).status_code == 200
    return [(item["kind"], item["subject"]) for item in items]


def failed_run(actor, project):
    upload_documents(actor, project, [Upload("design.md", b"The shop SHALL refund.")])
    run = claim_run(start_run(actor, project).pk)
    fail_run(run, "The model is away.")
    return run


def stuck_project(lead):
    """P1.1.1 failed, P1.1.2 failed and is the lead's, P1.1.3 asks, and P1.1.4 was put on hold."""
    project = approved(lead, *(task(f"P1.1.{n}") for n in range(1, 5)), retries=0)
    tasks.assign_task(lead, project, "P1.1.2", lead.name)
    for key in ["P1.1.1", "P1.1.2"]:
        tasks.fail_task(lead, project, key, tasks.claim_task(lead, project, key, "agent").claim)
    ask_about_task(lead, project, "P1.1.3", "Which bank?")
    tasks.block_task(lead, project, "P1.1.4", "Not yet.")
    return project


def test_a_plan_waits_for_a_lead_and_its_questions_for_a_member(lead, member, viewer, outsider):
    project = drafted(lead, sound_plan(questions=[QUESTION]))
    assert waiting_for(lead) == [("plan", None), ("questions", None)]
    assert waiting_for(member) == [("questions", None)]
    assert waiting_for(viewer) == waiting_for(outsider) == []
    set_archived(lead, project, True)
    assert waiting_for(lead) == []


def test_a_draft_a_risky_schema_and_a_phase_in_review_wait_for_a_lead(lead, member, project):
    upload_documents(lead, project, [Upload("schema.sql", b"CREATE TABLE notes (id int, note text);")])
    start_run(lead, project)
    work_queued_runs()
    approve_plan(lead, project)
    project.refresh_from_db()
    project.questions.all().delete()
    work_all(lead, project)
    import_plan(lead, project, [plan_file(replace(load_plan(project), goal="Refund sooner."))])
    upload_documents(lead, project, [Upload("schema.sql", b"CREATE TABLE notes (id int);")])
    report = project.schema_reports.get(state="pending")
    assert waiting_for(lead) == [("draft", None), ("schema_change", report.pk), ("phase", None)]
    assert waiting_for(member) == []


def test_a_merge_that_could_not_complete_its_task_waits_for_a_lead(lead, member):
    Hooked(lead).github("merged", body="Closes P1.1.2")
    assert (waiting_for(lead), waiting_for(member)) == ([("merge", None)], [])
    assert "P1.1.2 is merged, but not done: P1.1.2 waits for P1.1.1" in portal_of(lead).get("/").text


def test_a_stuck_task_waits_for_its_assignee_and_the_leads_or_else_for_any_member(lead, member):
    project = stuck_project(lead)
    assert waiting_for(member) == [("failed_task", "P1.1.1"), ("task_question", "P1.1.3")]
    tasks.assign_task(lead, project, "P1.1.2", member.name)
    tasks.retry_task(member, project, "P1.1.1")
    assert (
        waiting_for(member) == waiting_for(lead) == [("failed_task", "P1.1.2"), ("task_question", "P1.1.3")]
    )
    assert [each["id"] for each in Api(member).get("/account/tasks").json()["items"]] == ["P1.1.2"]


@pytest.mark.parametrize(
    "supersede",
    [
        lambda actor, project: cancel_run(actor, start_run(actor, project)),
        lambda actor, project: import_plan(actor, project, [plan_file(sound_plan())]),
    ],
    ids=["a later run", "an import"],
)
def test_a_failed_run_waits_until_something_takes_its_place(member, empty_project, supersede):
    run = failed_run(member, empty_project)
    assert waiting_for(member) == [("failed_run", run.pk)]
    supersede(member, empty_project)
    assert waiting_for(member) == []


def test_the_pace_counts_only_the_work_that_was_done_here_and_stands(lead):
    imported = [task(f"P1.1.{n}", status=Status.DONE) for n in range(1, 21)]
    project = drafted(
        lead, sound_plan(*imported, *(task(f"P1.2.{n}") for n in range(1, 16)), task("P1.2.1.1"))
    )
    approve_plan(lead, project)
    for n in range(1, 11):
        (tasks.skip_task if n == 8 else tasks.complete_task)(lead, project, f"P1.2.{n}")
    api, now = Api(lead), timezone.now()
    assert api.get("/progress").json()["items"][0]["pace"] is None
    for n in range(1, 11):
        project.tasks.filter(key__in=[f"P1.2.{n}", f"P1.2.{n}.1"]).update(
            finished_at=now - timedelta(days=11 - n)
        )
    tasks.reopen_task(lead, project, "P1.2.9")

    [standing] = api.get("/progress").json()["items"]
    pace = standing["pace"]
    assert (standing["tasks"], standing["done"], standing["skipped"]) == (37, 28, 1)
    # Eight tasks in ten days, and eight to go.
    assert (pace["tasks_a_week"], pace["end"]["likely"]) == (5.6, str(now.date() + timedelta(days=10)))
    assert "About 6 tasks a week over the last 10 days" in portal_of(lead).get("/").text

    project.tasks.exclude(finished_at=None).update(finished_at=now - timedelta(days=8))
    assert "No task has been finished since" in portal_of(lead).get("/").text


def test_more_projects_take_no_more_queries(lead):
    api, portal = Api(lead), portal_of(lead)
    counts = []
    for _ in range(2):
        failed_run(lead, stuck_project(lead))
        with CaptureQueriesContext(connection) as captured:
            assert portal.get("/").status_code == 200
            for route in ["/progress", "/account/waiting", "/account/tasks"]:
                assert api.get(route).json()["count"]
        counts.append(len(captured))
    assert counts[0] == counts[1]
