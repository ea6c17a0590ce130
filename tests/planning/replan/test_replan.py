import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from plans.domain import edits
from plans.domain.checks import check
from plans.domain.design import Document, Kind
from plans.domain.diff import diff
from plans.domain.merge import merge
from plans.domain.plan import Engine, Origin, Status
from plans.planning.job import Planning
from plans.planning.llm.calls import Waiting
from plans.planning.llm.providers import model_from_environment
from plans.planning.pipeline import make_plan
from plans.planning.replan import replan
from tests.builders import task, with_task
from tests.changing import answer_replans, state_of, with_first_done, with_status
from tests.model_cast import Notes
from tests.model_server import ModelServer, Reply

SAMPLE = Path(__file__).parents[3] / "examples" / "refunds"
SIXTY_DAYS = ("more than 90 days", "more than 60 days")
TOTAL = "THE order page SHALL show the total refunded beside the order's total"
INSERTED = ("1. THE order page SHALL list", f"1. {TOTAL}\n2. THE order page SHALL list")
NO_EXPORT = (r"### Requirement 7.*?(?=## Out)|### Monthly export.*?(?=##)", "")
ABUSE = (
    "## Out of Scope",
    "### Requirement 8: Spot abuse\n\n#### Acceptance Criteria\n\n"
    "1. WHEN one buyer shows a suspicious weekly pattern THEN the shop SHALL flag that buyer\n\n## Out of Scope",
)


def documents(*changes, folder=SAMPLE):
    texts = {name: (folder / name).read_text() for name in ("design.md", "requirements.md")}
    for pattern, new in changes:
        before, texts = (
            texts,
            {name: re.sub(pattern, new, text, flags=re.DOTALL) for name, text in texts.items()},
        )
        assert texts != before
    return [Document(name=name, text=text) for name, text in texts.items()]


@cache
def sample():
    return make_plan(Planning(documents=documents(), engine=Engine.BUILTIN))


def again(current, *changes, folder=SAMPLE, engine=Engine.BUILTIN, **job):
    job = Planning(documents=documents(*changes, folder=folder), engine=engine, **job)
    plan = replan(job, current, state_of(current))
    assert [problem.message for problem in check(plan).errors] == []
    return plan


def covering(plan, element_id):
    return [each for each in plan.tasks if element_id in each.covers][-1]


def changed_ids(before, after):
    return {change.id for change in diff(before, after) if change.subject == "task"}


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with ModelServer() as server:
        answer_replans(server)
        yield server


@pytest.fixture
def model(server):
    environment = server.environment("ollama", PLANNER_MODEL_CONTEXT="100000")
    return {"engine": Engine.MODEL, "model": model_from_environment(environment)}


def test_an_unchanged_design_gives_the_same_plan_and_no_call(server, model):
    assert again(sample(), **model) == sample()
    assert server.count() == 0


def test_a_reworded_requirement_updates_its_open_task_and_keeps_what_people_wrote():
    owner = covering(sample(), "1.3")
    current = with_task(
        sample(), owner.id, title="Take requests", acceptance=[*owner.acceptance, "`make` exits 0"]
    )
    criteria = [line.replace(*SIXTY_DAYS) for line in current.tasks_by_id[owner.id].acceptance]
    assert again(current, SIXTY_DAYS).tasks == with_task(current, owner.id, acceptance=criteria).tasks


def test_a_reworded_requirement_under_a_done_task_gets_one_follow_up():
    done = covering(sample(), "1.3")
    current = with_status(sample(), Status.DONE, done.id)
    plan = again(current, SIXTY_DAYS)
    follower = covering(plan, "1.3")
    assert plan.tasks_by_id[done.id] == current.tasks_by_id[done.id]
    assert (follower.covers, follower.depends_on, follower.files) == (("1.3",), (done.id,), done.files)
    assert any(follower.id in each.depends_on for each in plan.tasks if each.is_test)
    later = again(plan, ("more than 90 days", "more than 30 days"))
    assert changed_ids(plan, later) == {follower.id, "P1.T.1"}  # Its tests quote its title.
    assert "30 days" in later.tasks_by_id[follower.id].acceptance[0]


def followed_up():
    current = with_status(sample(), Status.DONE, covering(sample(), "6.1").id)
    plan = again(current, ("SHALL list", "SHALL quickly list"))
    return current, plan, covering(plan, "6.1")


def test_an_untouched_follow_up_goes_when_the_design_goes_back():
    current, plan, _ = followed_up()
    assert again(plan).tasks == current.tasks


@pytest.mark.parametrize("touch", [{"status": Status.IN_PROGRESS}, {"acceptance": ["`make` exits 0"]}])
def test_a_follow_up_that_was_touched_stays_and_its_title_follows(touch):
    _, plan, follower = followed_up()
    kept = again(with_task(plan, follower.id, **touch)).tasks_by_id[follower.id]
    assert (kept.title, kept.covers) == (follower.title.replace("quickly ", ""), ("6.1",))


def test_going_back_on_a_finished_follow_up_takes_another():
    _, plan, follower = followed_up()
    assert follower.id in covering(again(with_status(plan, Status.DONE, follower.id)), "6.1").depends_on


def test_an_inserted_requirement_joins_the_task_of_its_neighbours():
    plan = again(sample(), INSERTED)
    owner = covering(plan, "6.1")
    assert changed_ids(sample(), plan) == {owner.id}
    assert (owner.covers[-4:], TOTAL in owner.acceptance) == (("6.1", "6.2", "6.3", "6.4"), True)


def test_new_work_beside_a_task_in_progress_waits_for_it():
    busy = covering(sample(), "6.1")
    plan = again(with_status(sample(), Status.IN_PROGRESS, busy.id), INSERTED)
    assert covering(plan, "6.1").depends_on == (busy.id,)


def test_a_task_with_nothing_left_to_cover_is_removed():
    plan = again(sample(), NO_EXPORT)
    assert plan.retired_ids == (covering(sample(), "7.1").id,)


def test_a_done_task_outlives_its_requirements_and_the_lead_is_told():
    notes, done = Notes(), covering(sample(), "7.1")
    plan = again(with_status(sample(), Status.DONE, done.id), NO_EXPORT, progress=notes)
    assert "7.1-withdrawn" in plan.tasks_by_id[done.id].covers
    assert notes.notes[0].startswith(f"{done.id} is done, but")
    assert again(plan, NO_EXPORT) == plan


def test_new_work_after_the_last_phase_reopens_it_and_is_validated():
    current = with_status(sample(), Status.DONE, *sample().tasks_by_id)
    plan = again(current, ABUSE)
    work, validation = (each for each in plan.top_level_tasks if not each.status.settled)
    assert (work.covers, work.place.phase, validation.is_validation) == (
        ("8.1",),
        plan.phases[-1].number,
        True,
    )


def test_classes_and_tasks_from_people_and_findings_survive():
    current = edits.reclass_element(
        edits.unlink_element(sample(), covering(sample(), "6.3").id, "6.3"), "6.3", kind=Kind.CONTEXT
    )
    current, fix_id = edits.add_task(current, "P1.F", task("", "Fix the sum", origin=Origin.FINDING))
    plan = again(current, INSERTED)
    assert plan.elements_by_id["6.4"].kind is Kind.CONTEXT
    assert plan.tasks_by_id[fix_id] == current.tasks_by_id[fix_id]


def test_the_overview_and_the_questions_follow_the_design():
    plan = again(
        sample(), ("- Store credit", "- Cash\n- Store credit"), ("- Is the delivery.*", "- Who pays the fee?")
    )
    assert "Cash" in plan.overview.non_goals
    asked = {question.text for question in plan.questions}
    assert "Who pays the fee?" in asked
    assert not any(text.startswith("Is the delivery") for text in asked)


def test_a_task_finished_while_the_draft_waits_is_still_done_and_its_change_is_not_lost():
    proposed, owner = again(sample(), SIXTY_DAYS), covering(sample(), "1.3")
    live = with_status(sample(), Status.DONE, owner.id)
    plan = merge(sample(), proposed, live, state_of(live)).plan
    follower = covering(plan, "1.3")
    assert plan.tasks_by_id[owner.id] == live.tasks_by_id[owner.id]
    assert (follower.depends_on, "60 days" in follower.acceptance[0]) == ((owner.id,), True)


def test_a_model_is_asked_only_about_the_affected_group(server, model):
    plan = again(sample(), INSERTED, **model)
    [seen] = server.seen
    assert (TOTAL in seen.prompt, "90 days" in seen.prompt) == (True, False)
    assert (covering(plan, "6.1").objective, plan.fallbacks) == ("Revised.", ())


def test_a_model_may_give_a_new_passage_its_own_task_but_no_old_id(server, model):
    owner = covering(sample(), "6.1")
    current, spare = edits.add_task(sample(), owner.place.group_id, task("", "Spare"))
    new = {"key": "a", "group": owner.place.group_id, "title": "Show the total", "covers": ["6.1"]}
    new |= {"files": ["orders/total.py"], "acceptance": ["`pytest` exits 0"]}
    server.script(None, Reply(text=json.dumps({"add": [new]})))
    plan = again(edits.remove_task(current, spare), INSERTED, **model)
    assert (covering(plan, "6.1").title, spare in plan.tasks_by_id) == ("Show the total", False)


def test_rules_stand_in_for_a_model_that_reaches_outside_its_area(server, model):
    server.respond = lambda seen: Reply(text=json.dumps({"change": [{"task": "P1.1.1", "title": "Other"}]}))
    plan = again(sample(), INSERTED, **model)
    assert plan.tasks == again(sample(), INSERTED).tasks
    assert "rules planned the changes" in plan.fallbacks[0]


def test_relay_waits_for_all_affected_groups_at_once():
    with pytest.raises(Waiting) as waiting:
        again(sample(), SIXTY_DAYS, INSERTED, engine=Engine.RELAY)
    assert len(waiting.value.requests) == 2


def four_changes(plan):
    """Rewords one numbered criterion, adds one, removes one, and inserts one before its neighbours."""
    last = {e.section: e for e in plan.elements if e.own_id and re.fullmatch(r"\d+\.[2-9]", e.id)}
    reworded, followed, removed, displaced = (re.escape(e.text) for e in list(last.values())[-4:])
    return [
        (reworded, r"\g<0> within 17 seconds"),
        (followed, r"\g<0>\n9. THE system SHALL keep a trail of each such event for a year"),
        (removed + "\n", ""),
        (displaced, r"1. THE system SHALL show who last changed it\n\g<0>"),
    ]


@pytest.mark.parametrize("engine", [Engine.BUILTIN, Engine.MODEL])
@pytest.mark.parametrize("name", ["sample", pytest.param("corpus", marks=pytest.mark.corpus)])
def test_four_changes_touch_little_and_no_finished_work(name, engine, server, model, request):
    folder = SAMPLE
    if name == "corpus":
        found = request.getfixturevalue("corpus").glob("designs/*/requirements.md")
        folder = max(found, key=lambda path: path.stat().st_size).parent
    job = model if engine is Engine.MODEL else {"engine": engine}
    current = with_first_done(make_plan(Planning(documents=documents(folder=folder), **job)), 5)
    server.seen.clear()
    plan = again(current, *four_changes(current), folder=folder, **job)

    changed = changed_ids(current, plan)
    touched = {id_ for id_ in changed & current.tasks_by_id.keys() if current.tasks_by_id[id_].is_top_level}
    # The sample is so small that four tasks are a fifth of it.
    assert 0 < len(touched) <= (len(current.tasks) // 10 if name == "corpus" else 5)
    assert not any(current.tasks_by_id[id_].status is Status.DONE for id_ in touched)
    for each in plan.tasks:
        was = current.tasks_by_id.get(each.id)
        assert (
            was is None
            or each.id in changed
            or replace(each, covers=(), objective="") == replace(was, covers=(), objective="")
        )
    asked = {re.search(r"^Group (\S+):", seen.prompt, re.MULTILINE)[1] for seen in server.seen}
    assert asked <= {id_.rpartition(".")[0] for id_ in changed}
    assert bool(asked) == (engine is Engine.MODEL)


def test_a_document_that_is_newly_cited_is_asked_for_until_it_comes():
    cites = ("## Glossary", "The limits are defined in limits.md.\n\n## Glossary")
    plan = again(sample(), cites)
    assert "limits.md" in plan.questions[-1].text
    limits = Document(name="limits.md", text="# Limits\n\nThese come from the finance team.")
    job = Planning(documents=[*documents(cites), limits], engine=Engine.BUILTIN)
    assert replan(job, plan).questions == sample().questions
