from dataclasses import replace

import pytest

from plans.actions import edits, review
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan, import_plan, reject_draft, restore_revision
from plans.actions.runs import start_run
from plans.actions.tasks import claim_task, complete_task, skip_task
from plans.domain.plan import Waiver
from plans.domain.verdict import Refused
from plans.errors import BadInput, NotAllowed, WrongState
from plans.queries.access import PLANNER
from plans.queries.drafts import get_preview, pending_draft, plan_in_view
from plans.queries.tasks import ready_in
from plans.store.loading import load_plan
from tests import scenes
from tests.builders import element, sound_plan, task
from tests.cast import SAMPLE, work_queued_runs
from tests.scenes import OBJECTION, QUESTION, approved, drafted, plan_file, statuses


def obstacles(lead, project):
    with pytest.raises(Refused) as refusal:
        approve_plan(lead, project)
    return [(problem.code, problem.subject) for problem in refusal.value.problems]


def test_approval_waits_for_errors_questions_and_objections(lead, member):
    idle = replace(QUESTION, id="Q2", blocking=False)
    project = drafted(
        lead, sound_plan(elements=[element("R1")], questions=[QUESTION, idle], objections=[OBJECTION])
    )
    assert obstacles(lead, project) == [
        ("uncovered-element", "R1"),
        ("blocking-question", "Q1"),
        ("open-objection", "O1"),
    ]
    assert review.answer_question(member, project, "Q1").answer == "The present one."
    review.rule_on_objection(lead, project, "O1", "The bank undoes it.")
    assert obstacles(lead, project) == [("uncovered-element", "R1")]
    review.waive_check(lead, project, "uncovered-element", "R1", "Another team builds it.")

    revision = approve_plan(lead, project)
    assert (revision.cause, revision.plan.data["waivers"][0]["by"]) == ("approval", lead.name)
    assert scenes.phases(project) == ["active"]
    with pytest.raises(WrongState, match="already approved"):
        approve_plan(lead, project)


def test_only_a_lead_in_person_approves_waives_or_dismisses(lead, member):
    project = drafted(lead, sound_plan(objections=[OBJECTION]))
    for attempt in [
        lambda: approve_plan(member, project),
        lambda: approve_plan(PLANNER, project),
        lambda: review.waive_check(member, project, "no-tests", "P1", "Because"),
        lambda: review.rule_on_objection(member, project, "O1", "Because"),
    ]:
        with pytest.raises(NotAllowed):
            attempt()


def test_a_cycle_cannot_be_waived_and_a_file_waives_nothing(lead):
    waiver = Waiver(code="uncovered-element", subject="R1", reason="Trust me", by=lead.name)
    project = drafted(
        lead, sound_plan(task("P1.1.1", after=["P1.1.1"]), elements=[element("R1")], waivers=[waiver])
    )
    [cycle, uncovered] = obstacles(lead, project)
    assert uncovered == ("uncovered-element", "R1")
    with pytest.raises(BadInput, match="cannot be waived"):
        review.waive_check(lead, project, *cycle, "Please")


def test_an_import_over_an_approved_plan_waits_and_keeps_what_was_done_meanwhile(lead):
    project = approved(lead)
    assert import_plan(
        lead, project, [plan_file(sound_plan(task("P1.1.1"), task("P1.1.2", "Email the receipt")))]
    ).is_pending
    assert "P1.1.2" not in statuses(project)
    complete_task(lead, project, "P1.1.1")
    assert (
        edits.add_task(lead, project, "P1.1", {"title": "Log it", "acceptance": ("`pytest` exits 0",)})
        == "P1.1.2"
    )

    approve_plan(lead, project)
    titles = dict(project.tasks.values_list("key", "title"))
    assert (statuses(project)["P1.1.1"], titles["P1.1.2"], titles["P1.1.3"]) == (
        "done",
        "Log it",
        "Email the receipt",
    )
    assert pending_draft(project) is None


def test_a_rejected_draft_changes_nothing(lead):
    project = approved(lead)
    before = load_plan(project)
    import_plan(lead, project, [plan_file(sound_plan(task("P1.1.1", "Something else")))])
    reject_draft(lead, project)
    assert (load_plan(project), pending_draft(project)) == (before, None)


def plan_again(lead, project):
    run = start_run(lead, project)
    work_queued_runs()
    run.refresh_from_db()
    project.refresh_from_db()
    assert run.status == "succeeded", run.error


def test_planning_again_with_nothing_changed_changes_nothing(lead, project):
    approve_plan(lead, project)
    before = load_plan(project)
    plan_again(lead, project)
    assert (load_plan(project), pending_draft(project)) == (before, None)


def test_a_new_design_version_is_a_draft_and_finished_work_stands(lead, project):
    approve_plan(lead, project)
    for _ in range(2):
        complete_task(lead, project, ready_in(project)[0].key)
    more = (
        SAMPLE / "requirements.md"
    ).read_text() + "\n## Exports\n\n- **FR-90**: A clerk SHALL download a month's ledger as CSV.\n"
    upload_documents(lead, project, [Upload("requirements.md", more.encode())])
    plan_again(lead, project)
    assert "FR-90" in get_preview(project).plan.elements_by_id
    assert not project.elements.filter(key="FR-90").exists()

    complete_task(lead, project, ready_in(project)[0].key)
    done = [task for task in load_plan(project).tasks if task.status == "done"]
    approve_plan(lead, project)
    assert [task for task in load_plan(project).tasks if task.status == "done"] == done
    assert project.elements.get(key="FR-90").links.exists()
    assert project.sources.get(document__name="requirements.md").number == 2


def test_restoring_brings_back_the_text_and_undoes_no_progress(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.2", "As approved"))
    edits.change_task(lead, project, "P1.1.2", {"title": "As edited"})
    complete_task(lead, project, "P1.1.1")
    scenes.send(lead, project, scenes.review("`shop/a.py:1` drops cents"))
    revision, _ = restore_revision(lead, project, 2)
    assert (revision.number, project.tasks.get(key="P1.1.2").title) == (4, "As approved")
    assert "As edited" in str(project.revisions.get(cause="edits").plan.data)
    assert (statuses(project)["P1.1.1"], statuses(project)["P1.F.1"]) == ("done", "todo")


def without_its_second_task(lead):
    """Revision 2 has P1.1.2, which was begun. An edit takes it away."""
    email = [task("P1.1.2", "Email the receipt"), task("P1.1.2.1", "Write it"), task("P1.1.2.2", "Send it")]
    project = approved(lead, task("P1.1.1"), *email, task("P2.1.1", "Export a month"), require_review=False)
    claim_task(lead, project, "P1.1.2")
    complete_task(lead, project, "P1.1.2.1")
    edits.remove_task(lead, project, "P1.1.2")
    assert statuses(project)["P1.1.2"] == "skipped"
    return project


def test_restoring_reopens_what_was_removed_and_can_be_undone(lead):
    project = without_its_second_task(lead)
    skip_task(lead, project, "P1.1.1", "The bank does it.")
    skipped = statuses(project)
    restore_revision(lead, project, 2)
    assert statuses(project) == skipped | {"P1.1.2": "todo", "P1.1.2.2": "todo"}
    assert (statuses(project)["P1.1.2.1"], "P1.1.2" in [row.key for row in ready_in(project)]) == (
        "done",
        True,
    )
    assert project.tasks.get(key="P1.1.2").events.first().action == "task.reopened"
    restore_revision(lead, project, 3)
    assert statuses(project) == skipped


def test_restoring_reopens_what_an_edit_skipped_with_its_sub_tasks(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.1.1", "Write it"))
    before = statuses(project)
    claim_task(lead, project, "P1.1.1")
    edits.remove_task(lead, project, "P1.1.1")
    restore_revision(lead, project, 2)
    assert statuses(project) == before
    assert not project.tasks.exclude(finished_at=None).exists()


def test_a_skipped_task_of_a_complete_phase_is_restored_once_as_a_new_one(lead):
    project = without_its_second_task(lead)
    for key in ["P1.1.1", "P1.T.1", "P1.V.1"]:
        complete_task(lead, project, key)
    for _ in range(2):
        restore_revision(lead, project, 2)
        found = project.tasks.filter(title="Email the receipt").values_list("key", "status")
        assert list(found) == [("P1.1.2", "skipped"), ("P2.1.2", "todo")]


def test_a_draft_cannot_give_one_file_to_two_tasks_in_progress(lead):
    first, second = task("P1.1.1"), task("P1.1.2", "Email the receipt")
    project = approved(lead, first, second)
    for each in (first, second):
        claim_task(lead, project, each.id)
    sharing = replace(second, files=first.files, depends_on=(first.id,))
    import_plan(lead, project, [plan_file(sound_plan(first, sharing))])
    with pytest.raises(WrongState, match="would both hold"):
        approve_plan(lead, project)


def test_a_waiver_is_withdrawn_with_its_reason(lead):
    project = drafted(lead, sound_plan(elements=[element("R1")]))
    review.waive_check(lead, project, "uncovered-element", "R1", "Another team builds it.")
    review.withdraw_waiver(lead, project, "uncovered-element", "R1", "They will not.")
    assert obstacles(lead, project) == [("uncovered-element", "R1")]
    assert project.chain.events.first().reason == "They will not."


def test_planning_afresh_after_approval_keeps_finished_work_and_peoples_tasks(lead, project):
    approve_plan(lead, project)
    while not (work := ready_in(project)[0]).links.filter(kind="covers").exists():
        complete_task(lead, project, work.key)
    edits.change_task(lead, project, work.key, {"title": "Quite another name"})
    complete_task(lead, project, work.key)
    added = edits.add_task(lead, project, work.place.group_id, {"title": "Ask the bank"})
    before = statuses(project)
    start_run(lead, project, afresh=True)
    work_queued_runs()
    after = plan_in_view(project, draft=bool(pending_draft(project)))
    assert {task.id: task.status for task in after.tasks} == before
    assert added not in after.retired_ids
