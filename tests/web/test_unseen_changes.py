"""Nobody overrides or loses what they have not seen, whichever door they use."""

from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from plans.actions import edits, review, tasks
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import accept_draft, approve_plan, import_plan
from plans.actions.run_work import claim_run, succeed_run
from plans.actions.runs import start_revision, start_run, start_split
from plans.domain import edits as domain
from plans.domain.plan import Engine
from plans.errors import NotAllowed
from plans.models import Task
from plans.queries.drafts import clash_messages, get_preview, pending_draft
from plans.store.loading import load_plan
from tests.builders import sound_plan, task, with_task
from tests.cast import Api, work_queued_runs
from tests.scenes import QUESTION, approved, drafted, plan_file, propose_draft, statuses
from tests.web.admin.pages import Browser, Fields, at, said, staff

P = "/projects/build"
T = f"{P}/tasks/P1.1.1"


@pytest.fixture
def build(lead):
    return approved(lead, task("P1.1.1"), task("P1.1.2", "Email it"))


def version(project):
    return str(project.chain.events.count())


def clashes(project):
    return "\n".join(clash_messages(get_preview(project).clashes))


def propose_removal(actor, project, key):
    propose_draft(actor, project, lambda live: domain.remove_task(live, key), "Less")


def plan_again(lead, project, **options):
    run = start_run(lead, project, **options)
    work_queued_runs()
    run.refresh_from_db()
    project.refresh_from_db()
    assert run.status == "succeeded", run.error
    return run


def first_work(project):
    return next(each for each in load_plan(project).top_level_tasks if each.covers)


def test_approval_is_refused_once_the_draft_would_lose_more(lead, member, build):
    propose_removal(member, build, "P1.1.2")
    api, browser = Api(lead), Browser(lead)
    for act in [
        lambda: tasks.assign_task(member, build, "P1.1.2", member.name),
        lambda: tasks.comment_on_task(member, build, "P1.1.2", "We need it."),
        lambda: tasks.comment_on_task(member, build, "P1.1.2", "Truly."),
        lambda: tasks.block_task(member, build, "P1.1.2", "Legal is looking."),
    ]:
        read = Fields(browser.get(f"{P}/changes/")).values["digest"]
        assert read == api.get(P).json()["digest"] == api.get(f"{P}/draft").json()["digest"]
        act()
        assert api.post(f"{P}/plan/approve", {"digest": read}).status_code == 409
    page = browser.get(f"{P}/changes/")
    assert "is on hold and has an assignee (member@example.com) and 2 comments" in page.text
    assert api.post(f"{P}/plan/approve", {"digest": Fields(page).values["digest"]}).status_code == 200


def hold(lead, project):
    tasks.block_task(lead, project, "P1.1.1", "Wait.")


def claim(lead, project):
    tasks.claim_task(lead, project, "P1.1.1", "agent")


def complete(lead, project):
    tasks.complete_task(lead, project, "P1.1.1")


def assign(lead, project):
    tasks.assign_task(lead, project, "P1.1.1", lead.name)


def unassign(lead, project, key):
    tasks.assign_task(lead, project, key, "")


@pytest.mark.parametrize(
    ("verb", "do", "undo"),
    [
        ("retry", hold, tasks.retry_task),
        ("skip", hold, tasks.retry_task),
        ("release", claim, tasks.release_task),
        ("complete", claim, tasks.release_task),
        ("reopen", complete, tasks.reopen_task),
        ("assign", assign, unassign),
    ],
)
def test_an_action_is_refused_after_work_that_its_sender_did_not_see(lead, build, verb, do, undo):
    api, body = Api(lead), {"assignee": "", "email": ""}
    do(lead, build)
    read = [version(build), api.get(T).json()["version"]]
    undo(lead, build, "P1.1.1")
    do(lead, build)
    assert Browser(lead).post(f"{T}/{verb}/", body | {"version": read[0]}).status_code == 409
    assert [api.post(f"{T}/{verb}", body | {"version": each}).status_code for each in read] == [409, 409]
    now = api.get(T).json()["version"]
    tasks.complete_task(lead, build, "P1.1.2")
    assert api.post(f"{T}/{verb}", body | {"version": now}).status_code == 200


def test_a_removal_is_refused_after_a_comment(lead, build):
    api = Api(lead)
    read = [version(build), api.get(T).json()["version"]]
    tasks.comment_on_task(lead, build, "P1.1.1", "We need it.")
    assert [api.delete(f"{T}?version={each}").status_code for each in read] == [409, 409]
    assert api.patch(T, {"title": "Still editable", "version": read[1]}).status_code == 200


@pytest.mark.parametrize("is_touched", [False, True])
def test_a_run_names_what_an_import_changed(lead, project, is_touched):
    work = first_work(project)
    if is_touched:
        tasks.comment_on_task(lead, project, "P1.V.1", "Hello.")
    edited = replace(with_task(load_plan(project), work.id, objective="Mine."), title="Ours", goal="Our goal")
    assert not import_plan(lead, project, [plan_file(edited)]).is_pending
    plan_again(lead, project, afresh=True)
    assert load_plan(project).goal == "Our goal"
    assert all(words in clashes(project) for words in ["is lost: objective", "“Ours”", "“Our goal”"])
    accept_draft(lead, project)
    plan_again(lead, project, afresh=True)
    assert not pending_draft(project)


def test_a_run_names_what_a_model_changed_on_an_instruction(lead, project):
    run = claim_run(start_revision(lead, project, "Add logging", Engine.RELAY).pk)
    succeed_run(run, with_task(load_plan(project), first_work(project).id, objective="Log it."))
    accept_draft(lead, project)
    plan_again(lead, project, afresh=True)
    assert "is lost: objective" in clashes(project)


def test_a_models_split_keeps_the_assignee_and_the_hold(lead, build):
    assign(lead, build)
    hold(lead, build)
    run = claim_run(start_split(lead, build, "P1.1.1", engine=Engine.RELAY).pk)
    parts = [task("P0.0.1", "One half"), task("P0.0.2", "The other half")]
    succeed_run(run, domain.split_task(load_plan(build), "P1.1.1", parts)[0])
    approve_plan(lead, build)
    halves = build.tasks.filter(title__contains="half").values_list("status", "assignee")
    assert list(halves) == [("blocked", lead.user.pk)] * 2


@pytest.mark.parametrize("route", ["answer", "handled"])
def test_the_api_does_not_act_on_an_answer_that_its_sender_did_not_see(lead, member, route):
    project, api = drafted(lead, sound_plan(questions=[QUESTION])), Api(lead)
    read = version(project)
    review.answer_question(member, project, "Q1", "A new one.")
    sent = ({"answer": "Mine.", "version": each} for each in (read, version(project)))
    assert [api.post(f"{P}/questions/Q1/{route}", body).status_code for body in sent] == [409, 200]


def test_a_draft_is_named_before_and_after_it_is_replaced(lead, member, project):
    approve_plan(lead, project)
    project.refresh_from_db()
    browser, home, read = Browser(lead), project.get_absolute_url(), version(project)
    file, name = plan_file(replace(load_plan(project), goal="Another")), f"the pending draft by {member.name}"
    import_plan(member, project, [file])
    assert browser.post(f"{home}runs/new/", {"version": read}).status_code == 409
    assert name in browser.get(home).text
    assert name in browser.get(f"{home}import/").text
    assert name in import_plan(member, project, [file]).notices[0]
    assert f"It took the place of {name}" in " ".join(plan_again(lead, project).notices)
    assert project.chain.events.filter(action="draft.replaced", before__author=member.name).count() == 2


def test_a_document_is_not_replaced_or_removed_over_an_unseen_upload(lead, member, empty_project):
    text, home = b"# Shop\n\n- **FR-1**: The system SHALL refund.\n", empty_project.get_absolute_url()
    upload_documents(lead, empty_project, [Upload("d.md", text)])
    browser, api = Browser(lead), Api(lead)
    seen = {"version": Fields(browser.get(f"{home}documents/")).values["version"]}
    upload_documents(member, empty_project, [Upload("d.md", text + b"\nMore.\n")])
    answers = [
        browser.post(f"{home}documents/", seen | {"files": SimpleUploadedFile("d.md", text)}),
        browser.post(
            f"{home}documents/", seen | {"files": SimpleUploadedFile("e.md", text), "version_of": "d.md"}
        ),
        browser.post(f"{home}documents/remove/", seen | {"name": "d.md"}),
        api.post(f"{home}documents", seen | {"file": SimpleUploadedFile("d.md", text)}),
        api.delete(f"{home}documents/d.md?version={seen['version']}"),
        api.post(f"{home}documents", seen | {"file": SimpleUploadedFile("other.md", text)}),
    ]
    assert [each.status_code for each in answers] == [409] * 5 + [201]


def test_work_that_was_removed_and_waived_does_not_come_back_unannounced(lead, empty_project):
    def upload(period):
        text = (
            "# Shop\n\n## Refunds\n\n- **FR-1**: The system SHALL store each refund.\n\n"
            f"## Ledger\n\n- **FR-2**: The system SHALL fax a {period} ledger to the auditor.\n"
        )
        upload_documents(lead, empty_project, [Upload("d.md", text.encode())])
        plan_again(lead, empty_project)

    upload("monthly")
    faxing = next(each for each in load_plan(empty_project).tasks if "FR-2" in each.covers)
    edits.remove_task(lead, empty_project, faxing.id)
    review.waive_check(lead, empty_project, "uncovered-element", "FR-2", "Nobody has a fax.")
    upload("weekly")
    assert not any("FR-2" in each.covers for each in load_plan(empty_project).tasks)
    assert "It takes on FR-2, which a lead waived." in clashes(empty_project)


def test_only_its_assignee_or_a_lead_changes_an_assignment(lead, member):
    project = approved(lead, task("P1.1.1"), task("P1.1.1.1"))
    assign(lead, project)
    for key, email in [("P1.1.1", member.name), ("P1.1.1", ""), ("P1.1.1.1", member.name)]:
        with pytest.raises(NotAllowed, match="Only they or a lead"):
            tasks.assign_task(member, project, key, email)
    tasks.assign_task(lead, project, "P1.1.1", member.name)
    assert tasks.assign_task(member, project, "P1.1.1", "").assignee is None


def test_the_admin_counts_what_became_of_each_task(lead):
    project, browser = (
        approved(lead, task("P1.1.1"), task("P1.1.1.1"), task("P1.1.1.2", after=["P1.1.1.1"])),
        staff(lead),
    )
    assign(lead, project)
    two = project.tasks.filter(key__in=["P1.1.1", "P1.T.1"])
    assert "done for 1 of 2. 1 needed no change." in browser.bulk("assign", two, email=lead.name)
    assert "done for 2 of 2" in browser.bulk("complete", project.tasks.filter(key__in=["P1.1.1", "P1.1.1.2"]))


def test_the_admin_completes_the_brief_that_stood_when_it_asked(lead, build):
    browser, row = staff(lead), build.tasks.get(key="P1.1.1")
    asked = browser.post(at(Task, "changelist"), {"action": "complete", "_selected_action": row.pk})
    edits.change_task(lead, build, row.key, {"acceptance": ("`make audit` exits 0",)})
    assert "has changed since you read it" in said(browser.submit(asked))
    assert statuses(build)[row.key] == "todo"
