"""Whatever replaces a plan keeps what people did, or names it before anyone confirms."""

from dataclasses import replace

import pytest

from plans.actions import edits, review
from plans.actions.changes import changing_project
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import (
    Offer,
    PlanSource,
    accept_draft,
    apply_offer,
    approve_plan,
    import_plan,
    restore_revision,
    starting_over,
)
from plans.actions.edits import editing
from plans.actions.projects import plan_sample
from plans.actions.runs import start_run
from plans.actions.tasks import assign_task, claim_task, comment_on_task, complete_task
from plans.domain import edits as domain
from plans.domain.coverage import uncovered
from plans.domain.design import Kind
from plans.domain.plan import Engine
from plans.errors import WrongState
from plans.models import Revision
from plans.queries.drafts import clash_messages, get_preview, pending_draft, plan_in_view, restoration_of
from plans.store.loading import load_plan
from tests.builders import element, sound_plan, task, with_task
from tests.cast import SAMPLE, Api, sample_uploads, work_queued_runs
from tests.scenes import OBJECTION, QUESTION, approved, drafted, plan_file, statuses


def plan_again(lead, project, **options):
    run = start_run(lead, project, **options)
    work_queued_runs()
    run.refresh_from_db()
    project.refresh_from_db()
    assert run.status == "succeeded", run.error
    return plan_in_view(project, draft=bool(pending_draft(project)))


def settle(lead, project):
    project.refresh_from_db()
    if pending_draft(project):
        (approve_plan if project.is_approved else accept_draft)(lead, project)
    project.refresh_from_db()
    return load_plan(project)


def imported(lead, project, *tasks, **fields):
    return import_plan(lead, project, [plan_file(sound_plan(*tasks, **fields))])


def checklist(done, extra=""):
    lines = (f"- [{'x' if n <= done else ' '}] {n}. Chore number{n} {extra}" for n in range(1, 61))
    return [Upload("tasks.md", "\n".join(["# Tasks", "", *lines]).encode())]


def done_titles(plan):
    return {each.title for each in plan.tasks if each.status == "done"}


def first_work(project):
    return next(each for each in load_plan(project).top_level_tasks if each.covers)


@pytest.fixture
def half_built(lead, empty_project):
    upload_documents(lead, empty_project, sample_uploads())
    import_plan(lead, empty_project, checklist(50))
    empty_project.refresh_from_db()
    return empty_project


def test_planning_over_an_import_waits_names_what_goes_and_keeps_what_is_done(lead, half_built):
    before = load_plan(half_built)
    plan_again(lead, half_built)
    assert load_plan(half_built) == before
    gone = [clash for clash in clash_messages(get_preview(half_built).clashes) if "is removed" in clash]
    assert (len(gone), gone[0]) == (10, "P1.1.51 “Chore number51”: This task is removed. It was imported.")

    after = settle(lead, half_built)
    assert (done_titles(after), list(uncovered(after))) == (done_titles(before), [])
    assert len(done_titles(plan_again(lead, half_built, afresh=True))) == 50
    restore_revision(lead, half_built, 1)
    assert [(t.title, t.status) for t in load_plan(half_built).tasks] == [
        (t.title, t.status) for t in before.tasks
    ]


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_restore_brings_back_all_done_tasks_that_an_earlier_release_replaced(lead, half_built, is_approved):
    before, other = load_plan(half_built), sound_plan(*(task(f"P1.1.{n}", f"Work {n}") for n in range(1, 10)))
    with changing_project(lead, half_built) as change:
        replacement = starting_over(change.project, before, other)
        apply_offer(change, Offer(PlanSource(Revision.Cause.RUN, "", []), other, replacement))
        change.nothing_changed()
    comment_on_task(lead, half_built, "P1.1.1", "Where did it all go?")
    if is_approved:
        approve_plan(lead, half_built)
    restore_revision(lead, half_built, 1)
    assert done_titles(load_plan(half_built)) == done_titles(before)


def test_importing_again_before_approval_takes_new_ticks_and_loses_no_old_one(lead, half_built):
    for done, expected in [(55, 55), (3, 55)]:
        assert not import_plan(lead, half_built, checklist(done)).is_pending
        assert len(done_titles(load_plan(half_built))) == expected


def test_an_untouched_plan_comes_out_with_clean_ids(lead, project):
    before = load_plan(project)
    imported(lead, project, task("P1.1.1", "Something else"))
    assert list(statuses(project)) == ["P1.1.1", "P1.T.1", "P1.V.1"]
    import_plan(lead, project, [plan_file(before)])
    assert load_plan(project).tasks == before.tasks
    assert (pending_draft(project), load_plan(project).retired_ids) == (None, ())


@pytest.mark.parametrize("is_approved", [False, True])
def test_hand_edits_outlast_any_number_of_fresh_plans(lead, member, project, is_approved):
    plan, work = load_plan(project), first_work(project)
    idle = next(e for e in plan.elements if not e.needs_work and e.kind is Kind.CONTEXT)
    criteria = (*work.acceptance[1:], "`make audit` exits 0")
    edits.change_task(member, project, work.id, {"title": "Quite another name", "acceptance": criteria})
    fields = {"title": "Ask the bank", "covers": work.covers, "acceptance": criteria, "manual": True}
    edits.add_task(member, project, work.place.group_id, fields)
    with editing(lead, project) as edit:
        edit.plan = domain.reclass_element(edit.plan, idle.id, kind=Kind.RISK)
        edit.plan = domain.rename_group(edit.plan, work.place.group_id, "Our group")
        phases = (replace(plan.phases[0], title="Our phase", groups=edit.plan.phases[0].groups),)
        overview = replace(plan.overview, risks=("The bank is slow.",), architecture="One service.")
        edit.plan = replace(
            edit.plan, goal="Our goal", overview=overview, phases=phases + edit.plan.phases[1:]
        )
    if is_approved:
        approve_plan(lead, project)
    project.refresh_from_db()
    edited = load_plan(project)
    for _ in range(3):
        assert plan_again(lead, project, afresh=True) == edited
        assert pending_draft(project) is None


def test_moves_splits_and_removals_outlast_a_new_plan(lead):
    tasks = [task("P1.1.1", "Store it"), task("P1.1.2", "Email it"), task("P1.1.3", "Fax it"), task("P2.1.1")]
    project = drafted(lead, sound_plan(*tasks))
    edits.remove_task(lead, project, "P1.1.3")
    with editing(lead, project) as edit:
        edit.plan, _ = domain.move_task(edit.plan, "P1.1.2", "P2.1")
        edit.plan, _ = domain.add_task(edit.plan, "P1.1", task("P0.0.0", "A part of storing"))
    places = {each.title: each.id for each in load_plan(project).tasks}
    for _ in range(2):
        assert not imported(lead, project, *tasks, task("P2.1.2", "Export a month")).is_pending
        assert {t.title: t.id for t in load_plan(project).tasks} == places | {"Export a month": "P2.1.3"}


def test_a_task_with_no_twin_stays_if_anyone_touched_it(lead, member):
    titles = ["Store it", "Edited", "Assigned", "Discussed", "Started"]
    old = [task(f"P1.1.{n}", title, after=["P1.1.1"] * (n == 2)) for n, title in enumerate(titles, 1)]
    project = approved(lead, *old, task("P1.1.2.1", "Its step"))
    edits.change_task(member, project, "P1.1.2", {"objective": "By hand."})
    assign_task(lead, project, "P1.1.3", member.name)
    comment_on_task(member, project, "P1.1.4", "Mind the cents.")
    claim_task(member, project, "P1.1.5")
    before = statuses(project)
    del before["P1.1.1"]
    for _ in range(2):
        imported(lead, project, task("P1.1.1", "Wholly new work"))
        settle(lead, project)
        assert statuses(project) == before | {"P1.1.6": "todo"}
    assert project.tasks.get(key="P1.1.3").assignee == member.user
    assert project.tasks.get(key="P1.1.5").claim


def test_answers_rulings_and_waivers_outlast_a_new_plan(lead):
    head = {"elements": [element("R1")], "questions": [QUESTION], "objections": [OBJECTION]}
    project = drafted(lead, sound_plan(**head))
    review.answer_question(lead, project, "Q1", "The new one.")
    review.rule_on_objection(lead, project, "O1", "The bank undoes it.")
    review.waive_check(lead, project, "uncovered-element", "R1", "Another team builds it.")
    before = load_plan(project)
    for fields in [head, {"elements": head["elements"]}, head]:
        assert not imported(lead, project, task("P1.1.1", objective="Anew."), **fields).is_pending
        after = load_plan(project)
        assert (after.questions, after.objections, after.waivers) == (
            before.questions,
            before.objections,
            before.waivers,
        )


def test_an_answer_on_a_draft_outlasts_the_next_draft(lead):
    project = approved(lead)
    imported(lead, project, questions=[QUESTION])
    review.answer_question(lead, project, "Q1")
    imported(lead, project, task("P1.1.1"), task("P1.1.2", "Email it"))
    assert [question.answer for question in settle(lead, project).questions] == [QUESTION.assumption]


def test_what_cannot_be_kept_waits_and_is_named(lead):
    project = drafted(lead, sound_plan(task("P1.1.1"), task("P1.1.2", "Email it", acceptance=[])))
    review.waive_check(lead, project, "no-acceptance", "P1.1.2", "It is plain.")
    before, result = load_plan(project), imported(lead, project)
    assert (result.is_pending, load_plan(project)) == (True, before)
    assert "P1.1.2 “Email it”: Its waiver of no-acceptance is lost." in result.notices
    with pytest.raises(WrongState, match="Accept or reject it first"):
        approve_plan(lead, project)


def test_a_class_follows_its_element_through_renumbering(lead, empty_project):
    def upload(*rules):
        lines = (f"- **FR-{n}**: The system SHALL {rule}." for n, rule in enumerate(rules, 1))
        upload_documents(lead, empty_project, [Upload("d.md", "\n".join(["# Shop", "", *lines]).encode())])
        return plan_again(lead, empty_project)

    rules = ["store each refund with its reason", "fax a monthly ledger to the auditor"]
    upload(*rules)
    with editing(lead, empty_project) as edit:
        edit.plan = domain.reclass_element(edit.plan, "FR-2", kind=Kind.NON_GOAL)
    upload("let a clerk sign in by password", *rules)
    settle(lead, empty_project)
    after = plan_again(lead, empty_project, afresh=True)
    assert [after.elements_by_id[f"FR-{n}"].needs_work for n in (1, 2, 3)] == [True, True, False]


def test_new_work_for_a_done_task_gets_one_follow_up(lead):
    elements = [element("R1"), element("R2", "A month can be exported.")]
    project = approved(lead, task("P1.1.1", covers=["R1"]), elements=elements[:1])
    complete_task(lead, project, "P1.1.1")
    for _ in range(2):
        imported(lead, project, task("P1.1.1", covers=["R1", "R2"]), elements=elements)
        assert [(t.id, t.covers) for t in settle(lead, project).tasks if t.covers] == [
            ("P1.1.1", ("R1",)),
            ("P1.1.2", ("R2",)),
        ]


def test_what_a_draft_changed_is_no_hand_edit(lead):
    project = approved(lead)
    for objective in ["First.", "Second."]:
        imported(lead, project, task("P1.1.1", objective=objective))
        assert settle(lead, project).tasks[0].objective == objective


def test_an_edit_that_a_restore_brought_back_is_kept_again(lead, project):
    key = first_work(project).id
    edits.change_task(lead, project, key, {"title": "As edited"})
    restore_revision(lead, project, 1)
    assert plan_again(lead, project, afresh=True).tasks_by_id[key].title != "As edited"
    restore_revision(lead, project, project.revisions.get(cause="edits").number)
    assert plan_again(lead, project, afresh=True).tasks_by_id[key].title == "As edited"


def test_hand_edits_are_credited_to_those_who_made_them(lead, member, project):
    edits.change_task(member, project, first_work(project).id, {"title": "As edited"})
    more = (SAMPLE / "requirements.md").read_text() + "\n- **FR-90**: A clerk SHALL download a ledger.\n"
    upload_documents(lead, project, [Upload("requirements.md", more.encode())])
    plan_again(lead, project, afresh=True)
    assert project.revisions.get(cause="edits").author == member.name


def test_a_restore_leaves_a_task_in_progress_with_its_holder(lead, member):
    project = approved(lead)
    key = edits.add_task(lead, project, "P1.1", {"title": "Ask the bank"})
    claim = claim_task(member, project, key) and project.tasks.get(key=key).claim
    _, clashes = restore_revision(lead, project, 1)
    assert project.tasks.values_list("status", "claim").get(key=key) == ("in_progress", claim)
    assert clash_messages(clashes) == [
        f"{key} “Ask the bank”: The draft removes this task, but it stays: work on it has started."
    ]


def test_a_restore_shows_its_consequences_first_and_is_refused_once_they_change(lead, client):
    project, api, route = approved(lead), Api(lead), "/projects/build/revisions/1/restore"
    edits.change_task(lead, project, "P1.1.1", {"title": "As edited"})
    seen = api.get(route).json()
    assert seen["clashes"] == ["P1.1.1 “As edited”: What a person edited here is lost: title."]
    client.force_login(lead.user)
    page = client.get("/projects/build/changes/1/restore/").text
    assert seen["clashes"][0] in page
    assert seen["digest"] in page

    edits.add_task(lead, project, "P1.1", {"title": "Ask the bank"})
    assert api.post(route, {"digest": seen["digest"]}).status_code == 409
    assert client.post("/projects/build/changes/1/restore/", {"digest": seen["digest"]}).status_code == 409
    answer = api.post(route, {"digest": restoration_of(project, 1).digest}).json()
    assert "P1.1.2 “Ask the bank”: This task is removed. It was added by hand." in answer["clashes"]


def test_another_engine_keeps_peoples_work_and_the_sample_says_that_it_was_planned_again(lead, team, client):
    project = plan_sample(lead, team).project
    work_queued_runs()
    project.refresh_from_db()
    client.force_login(lead.user)
    assert "no model was asked" in client.get(project.get_absolute_url()).text
    work, question = first_work(project), project.questions.first()
    edits.change_task(lead, project, work.id, {"edge_cases": (*work.edge_cases, "A leap day")})
    key = edits.add_task(lead, project, work.place.group_id, {"title": "Ask the bank"})
    review.waive_check(lead, project, "untraced-task", key, "It is not code.")
    review.answer_question(lead, project, question.key, "Something else.")

    after = plan_again(lead, project, engine=Engine.BUILTIN)
    assert (after.engine, pending_draft(project), list(uncovered(after))) == ("builtin", None, [])
    assert "A leap day" in domain.find_task(after, work.id).edge_cases
    assert [waiver.subject for waiver in after.waivers] == [domain.find_task(after, key).id]
    assert [each.text for each in after.questions if each.awaits_work] == [question.text]
    assert "no model was asked" not in client.get(project.get_absolute_url()).text


@pytest.mark.parametrize("is_approved", [False, True])
@pytest.mark.parametrize("afresh", [False, True])
def test_a_run_names_what_it_would_undo_of_a_first_import(lead, project, empty_project, is_approved, afresh):
    work = first_work(project)
    criteria = (*work.acceptance, "`make audit` exits 0")
    carried = replace(
        with_task(load_plan(project), work.id, acceptance=criteria), goal="Our goal", title=empty_project.name
    )
    upload_documents(lead, empty_project, sample_uploads())
    import_plan(lead, empty_project, [plan_file(carried)])
    if is_approved:
        approve_plan(lead, empty_project)
    plan_again(lead, empty_project, afresh=afresh)
    live = load_plan(empty_project)
    assert (live.goal, live.tasks_by_id[work.id].acceptance) == ("Our goal", criteria)
    if afresh:
        assert [(clash.subject, clash.message) for clash in get_preview(empty_project).clashes] == [
            (work.id, "What was imported or edited here is lost: acceptance."),
            ("", "The import or a person wrote “Our goal” in the plan’s goal, and that is lost."),
        ]


def test_a_first_import_that_a_run_agrees_with_raises_no_draft(lead, project, empty_project):
    upload_documents(lead, empty_project, sample_uploads())
    import_plan(lead, empty_project, [plan_file(replace(load_plan(project), title=empty_project.name))])
    assert plan_again(lead, empty_project, afresh=True).tasks == load_plan(project).tasks
    assert pending_draft(empty_project) is None
