"""The challenge, and the changes that people ask a model for."""

import json
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from plans.domain.checks import check
from plans.domain.plan import Engine, Interface, Origin, Question, Status, Waiver
from plans.domain.review import Ruling
from plans.domain.verdict import verdict_of
from plans.errors import BadInput, PlannerError
from plans.planning.job import Planning
from plans.planning.llm.providers import model_from_environment
from plans.planning.llm.shapes import Unreadable
from plans.planning.model.patches import Mend, mended
from plans.planning.pipeline import apply_answers, challenge_plan, revise_plan, split_task, steps_of
from tests.builders import element, sound_plan, task, with_task
from tests.model_cast import Notes
from tests.model_server import Reply
from tests.sound_answers import tasks_in

PLAN = sound_plan(
    task("P1.1.1", covers=["R1"]),
    task("P1.1.2", covers=["R2", "R3"], files=["a.py", "b.py"], after=["P1.1.1"]),
    task("P2.1.1", covers=["R4"], after=["P1.1.2"]),
    elements=[element(f"R{number}", own_id=True) for number in range(1, 5)],
    questions=[Question(id="Q1", text="In cents?", assumption="Yes", answer="In euros", elements=("R4",))],
)
STUBBED = with_task(PLAN, "P1.1.1", objective="Return a placeholder for now.")


def job(server, context="100000", **more):
    model = model_from_environment(server.environment("ollama", PLANNER_MODEL_CONTEXT=context))
    return Planning(engine=Engine.MODEL, model=model, **more)


def says(**answer):
    return Reply(text=json.dumps(answer))


def objects(text="Refunds have no rollback.", audit="coverage", tasks=("P1.1.2",)):
    return says(objections=[{"text": text, "audit": audit, "tasks": tasks}], dismissals=[])


def rules(decision, **patch):
    return says(rulings=[{"objection": "O1", "decision": decision, "reason": "Because.", "patch": patch}])


def codes(plan):
    return [problem.code for problem in check(plan).problems]


def test_a_sound_plan_gets_no_objection_and_does_not_change(server):
    progress = Notes()
    plan = challenge_plan(job(server, progress=progress), PLAN)

    assert replace(plan, challenge=None) == PLAN
    assert (server.count(), verdict_of(plan, check(plan)).caveats) == (3, ())
    assert tuple(progress.steps) == steps_of(Engine.MODEL, "challenge")


def test_a_placeholder_is_shown_with_its_requirement_objected_to_and_mended(server):
    plan = challenge_plan(job(server), STUBBED)

    shown = server.requests("architect")[0].prompt
    assert "placeholder for now" in shown
    assert "A clerk can refund an order." in shown
    [objection] = plan.objections
    assert (objection.verdict, [change.id for change in objection.patch]) == ("accepted", ["P1.1.1"])
    assert "placeholder" not in plan.tasks[0].objective
    assert [(turn.call, turn.receiver) for turn in plan.challenge.handoffs[-3:]] == [
        ("challenge-settle-1", "product_manager"),
        ("challenge-settle-1", "architect"),
        ("challenge-recheck-2", "lead"),
    ]


def test_reviewers_work_apart_and_the_architect_triages(server):
    server.script("investigator", objects("Rates are unknown."))
    server.script("settle", says(dismissals=[{"objection": "O1", "reason": "R2 gives them."}]))
    plan = challenge_plan(job(server), PLAN)

    assert "Rates are unknown" not in server.requests("contrarian")[0].prompt
    assert [(o.verdict, o.decided_by, o.reason) for o in plan.objections] == [
        ("dismissed", "architect", "R2 gives them.")
    ]
    assert (server.count("settle"), server.count("recheck")) == (1, 0)


@pytest.mark.parametrize(("audit", "verdict"), [("dependencies", "open"), ("structure", "dismissed")])
def test_a_disagreement_ends_with_whoever_has_the_last_word_or_with_the_lead(server, audit, verdict):
    server.script("architect", objects(audit=audit))
    server.respond = lambda seen: rules("dismiss") if seen.step == "settle" else None
    plan = challenge_plan(job(server), PLAN)

    assert ([o.verdict for o in plan.objections], plan.tasks, server.count()) == ([verdict], PLAN.tasks, 4)


def test_reviewers_who_never_agree_stop_after_three_rounds(server):
    server.script("contrarian", objects())
    server.respond = lambda seen: (
        objects(f"Still wrong, {server.count()}.") if seen.step == "recheck" else None
    )
    plan = challenge_plan(job(server), PLAN)

    assert ([objection.round for objection in plan.objections], server.count()) == ([1, 2, 3], 8)


def test_a_harmful_patch_is_refused_and_its_objection_stays_open(server):
    server.script("architect", objects())
    server.script("settle", rules("accept", remove=["P1.1.2"]))
    plan = challenge_plan(job(server), PLAN)

    assert (plan.tasks, plan.objections[0].verdict) == (PLAN.tasks, "open")
    assert "No task covers R2" in plan.objections[0].reason
    assert "Approval waits for 1 open objection." in verdict_of(plan, check(plan)).caveats


def test_two_patches_to_one_list_both_hold(server):
    def ruling(id_, criterion):
        patch = {"change": [{"task": "P1.1.2", "acceptance": [criterion]}]}
        return {"objection": id_, "decision": "accept", "reason": "Yes.", "patch": patch}

    server.script("architect", objects())
    server.script("contrarian", objects("Too slow."))
    server.script("settle", says(rulings=[ruling("O1", "`a` exits 0"), ruling("O2", "`b` exits 0")]))
    assert set(challenge_plan(job(server), PLAN).tasks[1].acceptance) == {"`a` exits 0", "`b` exits 0"}


@pytest.mark.parametrize("tasks", [[], ["P9.9.9"]])
def test_an_objection_must_name_something_real(server, tasks):
    server.script("architect", objects(tasks=tasks))
    plan = challenge_plan(job(server), PLAN)
    assert (plan.objections, plan.challenge.handoffs[1].call) == ((), "challenge-architect.repair-1")


def test_a_new_challenge_keeps_dismissals_takes_up_what_is_open_and_continues_the_ids(server):
    server.script("architect", objects())
    server.script("settle", rules("dismiss"))
    first = challenge_plan(job(server), PLAN)
    left = first.objections[0]
    dismissed = replace(
        left, id="O7", text="Use a queue.", verdict=Ruling.DISMISSED, decided_by="lead@example.com"
    )
    server.script("contrarian", objects("Use a queue."))
    plan = challenge_plan(job(server), replace(STUBBED, objections=(left, dismissed)))

    assert [(o.id, o.verdict) for o in plan.objections] == [
        ("O1", "accepted"),
        ("O7", "dismissed"),
        ("O8", "accepted"),
    ]
    assert plan.objections[1] == dismissed


def test_an_unusable_review_is_no_pass(server):
    server.respond = lambda seen: Reply(text="Looks fine.")
    with pytest.raises(PlannerError, match="no usable review"):
        challenge_plan(job(server), PLAN)


def test_reviewers_see_an_interface_and_a_patch_changes_it(server):
    cents = Interface(name="Amount", definition="cents: int", made_by="P1.1.1")
    server.script("investigator", objects("P2.1.1 passes euros.", "dependencies", ["P2.1.1"]))
    server.script("settle", rules("accept", interfaces=[{"name": "Amount", "definition": "euros: Decimal"}]))
    plan = challenge_plan(
        job(server), replace(with_task(PLAN, "P2.1.1", uses=("Amount",)), interfaces=(cents,))
    )

    assert all("cents: int" in seen.prompt for seen in server.seen[:4])
    assert plan.interfaces == (replace(cents, definition="euros: Decimal"),)
    assert [(change.subject, change.id) for change in plan.objections[0].patch] == [("interface", "Amount")]
    assert list(tasks_in(server.requests("recheck")[0].prompt)) == ["P1.1.1", "P2.1.1"]


def test_a_task_waits_for_the_maker_of_an_interface_that_a_patch_gives_it():
    new = {"name": "Amount", "definition": "cents: int", "made_by": "P1.1.1"}
    patch = Mend(interfaces=[new], append=[{"task": "P2.1.1", "field": "uses", "items": ["Amount"]}])
    plan = mended(PLAN, patch)

    assert plan.tasks_by_id["P2.1.1"].depends_on == ("P1.1.1", "P1.1.2")
    with pytest.raises(Unreadable, match="still uses"):
        mended(plan, Mend(remove_interfaces=["Amount"]))
    built = with_task(plan, "P1.1.1", status=Status.DONE)
    with pytest.raises(Unreadable, match="is built"):
        mended(built, Mend(interfaces=[{"name": "Amount", "definition": "euros: int"}]))


def test_a_long_plan_is_reviewed_in_parts_with_every_task_seen(server):
    long = sound_plan(*(task(f"P1.1.{number}", objective="Refund it. " * 40) for number in range(1, 30)))
    plan = challenge_plan(job(server, "6000"), long)

    seen = [id_ for each in server.requests("contrarian") for id_ in tasks_in(each.prompt)]
    assert server.count("contrarian") > 1
    assert (seen, plan.fallbacks) == ([each.id for each in long.tasks], ())


def test_with_no_model_only_the_checks_run():
    assert challenge_plan(Planning(engine=Engine.BUILTIN), STUBBED) == STUBBED
    with pytest.raises(BadInput, match="needs a model"):
        split_task(Planning(engine=Engine.BUILTIN), PLAN, "P1.1.2")


def test_an_edit_makes_the_review_stale_and_progress_does_not(server):
    plan = challenge_plan(job(server), PLAN)
    worked = with_task(with_task(plan, "P1.1.1", status=Status.DONE), "P1.T.1", status=Status.SKIPPED)
    fixed = replace(worked, tasks=(*worked.tasks, task("P1.F.1", origin=Origin.FINDING)))

    assert "stale-review" not in codes(fixed)
    assert codes(with_task(plan, "P1.1.1", objective="Refund twice.")) == ["stale-review"]


def test_an_answer_changes_only_the_tasks_that_it_touches(server):
    server.script("answers", says(change=[{"task": "P1.1.1", "title": "Refund in euros"}]))
    plan = apply_answers(job(server), PLAN, ["Q1"])

    assert [each.id for each in plan.tasks if each not in PLAN.tasks] == ["P2.1.1"]
    assert "do not touch `P1.1.1`" in server.seen[1].prompt


def test_accepting_an_assumption_costs_no_call(server):
    plan = replace(PLAN, questions=(replace(PLAN.questions[0], answer="Yes"),))
    assert (apply_answers(job(server), plan, ["Q1"]), server.count()) == (plan, 0)


def test_a_revision_is_made_or_fails_clearly(server):
    assert "Log P2.1.1" in revise_plan(job(server), PLAN, "Log P2.1.1").tasks_by_id["P2.1.1"].acceptance[-1]
    server.respond = lambda seen: says(remove=["P2.1.1"])
    with pytest.raises(PlannerError, match=r"the plan is as it was.*No task covers R4"):
        revise_plan(job(server), PLAN, "Drop R4")


def test_a_split_loses_nothing_and_reuses_no_id(server):
    def forget(answer):
        answer["parts"][1].update(covers=["R2"], files=["c.py"])

    server.script("split", Reply(edit=forget))
    tasks = split_task(job(server), replace(PLAN, retired_ids=("P1.1.3",)), "P1.1.2").tasks_by_id

    assert (tasks["P1.1.2"].covers, tasks["P1.1.2"].files) == (("R2", "R3"), ("a.py", "b.py"))
    assert tasks["P2.1.1"].depends_on == ("P1.1.2", "P1.1.4")


def random_patch(pick, plan):
    ids, elements = [each.id for each in plan.tasks] + ["k0", "ghost"], [*plan.elements_by_id, "R9"]
    groups = ["P1.1", "P2.1", "P2.T", "P1.F", "P3.1"]

    def some(values):
        return pick.sample(values, pick.randint(0, 2))

    def fields():
        lists = {
            "covers": elements,
            "depends_on": ids,
            "files": ["a.py", "n.py", "../x"],
            "acceptance": ["Exits 0", ""],
        }
        smuggled = {"status": "done", "routine": pick.random() < 0.5, "title": f"Refund {pick.random()}"}
        return {name: some(values) for name, values in lists.items() if pick.random() < 0.4} | smuggled

    def new(number):
        return {
            "key": f"k{number}",
            "group": pick.choice(groups),
            "acceptance": ["Exits 0"],
            "files": [f"{pick.random()}.py"],
        } | fields()

    operations = {
        "add": [new(0)],
        "change": [{"task": pick.choice(ids)} | fields()],
        "append": [{"task": pick.choice(ids), "field": "depends_on", "items": some(ids)}],
        "split": [{"task": pick.choice(ids), "parts": [new(1), new(2)]}],
        "move": [{"task": pick.choice(ids), "group": pick.choice(groups)}],
        "remove": some(ids),
        "reclass": [{"element": pick.choice(elements), "kind": "context", "reason": "Easier."}],
    }
    smuggled = {"approved": True, "waivers": [{"code": "uncovered-element", "subject": "R5", "reason": "x"}]}
    return dict(pick.sample(list(operations.items()), pick.randint(1, 2))) | smuggled


@pytest.mark.parametrize("seed", range(8))
def test_no_patch_waives_changes_a_status_or_done_work_demotes_or_adds_errors(seed):
    pick, kept = random.Random(seed), 0
    plan = with_task(with_task(PLAN, "P1.1.1", status=Status.DONE), "P2.1.1", status=Status.IN_PROGRESS)
    plan = start = replace(
        plan,
        elements=(*plan.elements, element("R5", own_id=True), element("R6", own_id=True)),
        waivers=(Waiver(code="uncovered-element", subject="R6", reason="Later"),),
    )
    for _ in range(150):
        before = plan
        with suppress(Unreadable):
            plan = mended(plan, Mend.read(json.dumps(random_patch(pick, plan))))
        kept += plan != before
        assert len(check(plan).errors) <= len(check(before).errors)
        assert (plan.waivers, plan.elements, plan.questions) == (
            start.waivers,
            start.elements,
            start.questions,
        )
        assert plan.tasks_by_id["P1.1.1"] == start.tasks_by_id["P1.1.1"]
        assert {t.id: t.status for t in plan.tasks if t.status != "todo"} == {
            "P1.1.1": "done",
            "P2.1.1": "in_progress",
        }
        assert not set(plan.retired_ids) & plan.tasks_by_id.keys()
    assert kept > 5
