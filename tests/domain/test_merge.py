from dataclasses import replace

from plans.domain import edits
from plans.domain.checks import check
from plans.domain.diff import diff
from plans.domain.edits import BuildState
from plans.domain.merge import Merged, aligned, merge, restored
from plans.domain.plan import Origin, Question, Status, Waiver
from plans.domain.review import Audit, Objection, Reviewer, Ruling
from tests.builders import element, plan, sound_plan, task, with_task

STORE, PAY, EMAIL = "Store each refund", "Pay the card back", "Email the customer"
BASE = sound_plan(
    task("P1.1.1", "Store", covers=["R1"]),
    task("P1.1.2", "Pay", covers=["R2"]),
    task("P2.1.1", "Email", covers=["R3"]),
    task("P3.1.1", "Document"),
    elements=[element("R1", STORE), element("R2", PAY), element("R3", EMAIL)],
)


def added(base, group, title, **fields):
    return edits.add_task(base, group, task("", title, files=[], **fields))[0]


def where(merged):
    return {each.title: each.id for each in merged.plan.tasks}


def test_with_nothing_done_meanwhile_the_result_is_the_proposal():
    proposed = edits.remove_task(added(BASE, "P1.1", "Retry"), "P1.1.2")
    proposed = edits.add_phase(edits.reorder_phase(proposed, 3, 2), "Retries", ["P1.1.3"])[0]
    assert merge(BASE, proposed, BASE) == Merged(proposed)


def test_new_tasks_get_their_ids_at_the_merge():
    proposed = added(added(BASE, "P1.1", "Retry"), "P2.1", "Alert", after=["P1.1.3"])
    merged = merge(BASE, proposed, added(BASE, "P1.1", "Audit"))
    assert (where(merged)["Audit"], where(merged)["Retry"]) == ("P1.1.3", "P1.1.4")
    assert merged.plan.tasks_by_id["P2.1.2"].depends_on == ("P1.1.4",)


def test_lists_merge_as_sets_and_a_clash_keeps_the_live_value():
    proposed = with_task(BASE, "P1.1.1", title="Save", files=["a.py"])
    live = with_task(
        BASE, "P1.1.1", title="Keep", files=["shop/p1_1_1.py", "b.py"], status=Status.IN_PROGRESS
    )
    merged = merge(BASE, proposed, live)
    assert merged.plan == with_task(live, "P1.1.1", files=["b.py", "a.py"])
    [clash] = merged.clashes
    assert (clash.subject, "“Keep”" in clash.message, "“Save”" in clash.message) == ("P1.1.1", True, True)


def test_a_task_that_was_finished_meanwhile_is_neither_changed_nor_removed():
    live = with_task(BASE, "P1.1.2", status=Status.DONE)
    for proposed in (edits.remove_task(BASE, "P1.1.2"), with_task(BASE, "P1.1.2", title="Repay")):
        merged = merge(BASE, proposed, live)
        assert (merged.plan, [clash.subject for clash in merged.clashes]) == (live, ["P1.1.2"])


def test_links_follow_renumbering_and_a_done_task_keeps_a_dropped_element():
    proposed = replace(edits.remove_task(BASE, "P1.1.1"), elements=(element("R1", PAY), element("R2", EMAIL)))
    proposed = with_task(with_task(proposed, "P1.1.2", covers=["R1"]), "P2.1.1", covers=["R2"])
    live = added(with_task(BASE, "P1.1.1", status=Status.DONE), "P2.1", "Text", covers=["R3", "R1"])
    merged = merge(BASE, proposed, live).plan
    assert [merged.tasks_by_id[id_].covers for id_ in ("P1.1.1", "P2.1.2")] == [("R1-withdrawn",), ("R2",)]
    withdrawn = merged.elements_by_id["R1-withdrawn"]
    assert (withdrawn.text, withdrawn.needs_work, withdrawn.lines) == (STORE, False, None)


def test_of_two_dependencies_that_make_a_loop_the_live_one_stays():
    live = with_task(BASE, "P1.1.1", depends_on=["P1.1.2"])
    merged = merge(BASE, with_task(BASE, "P1.1.2", depends_on=["P1.1.1"]), live)
    assert merged.plan == live
    assert "loop" in merged.clashes[0].message


def test_a_move_or_a_removal_gives_way_to_a_live_dependency():
    live = with_task(BASE, "P1.1.1", depends_on=["P1.1.2"])
    for proposed in (edits.move_task(BASE, "P1.1.2", "P2.1")[0], edits.remove_task(BASE, "P1.1.2")):
        merged = merge(BASE, proposed, live)
        assert (merged.plan, len(merged.clashes)) == (live, 1)


def test_two_removals_do_not_empty_a_phase():
    base = plan(task("P1.1.1"), task("P2.1.1"), task("P2.1.2"))
    live = edits.remove_task(base, "P2.1.1")
    assert merge(base, edits.remove_task(base, "P2.1.2"), live).plan == live


def test_a_new_task_follows_its_group_to_a_reordered_phase_and_avoids_a_complete_one():
    proposed = added(added(BASE, "P2.1", "Text"), "P1.1", "Retry")
    state = BuildState(started=frozenset({1, 2}), complete=frozenset({1}), active=2)
    ids = where(merge(BASE, proposed, edits.reorder_phase(BASE, 3, 2), state))
    assert (ids["Email"], ids["Text"], ids["Retry"]) == ("P3.2.1", "P3.2.2", "P2.2.2")


def test_answers_waivers_and_dismissals_survive_a_new_challenge():
    big = Objection(id="O1", raised_by=Reviewer.ARCHITECT, audit=Audit.SIZE, text="Too big")
    question = Question(id="Q1", text="Which card?")
    base = replace(BASE, objections=(big,), questions=(question,))
    live = replace(
        base,
        objections=(replace(big, verdict=Ruling.DISMISSED, reason="It is small"),),
        questions=(replace(question, answer="The first"),),
        waivers=(Waiver(code="no-tests", subject="P3", reason="Prose"),),
    )
    merged = merge(base, replace(base, objections=(replace(big, text="Vague"),), questions=()), live).plan
    assert {(o.id, o.text, o.verdict) for o in merged.objections} == {
        ("O1", "Too big", "dismissed"),
        ("O2", "Vague", "open"),
    }
    assert (merged.questions, merged.waivers) == (live.questions, live.waivers)


def test_a_restore_brings_back_content_and_undoes_no_progress():
    live = added(edits.remove_task(BASE, "P1.1.2"), "P1.F", "Fix the sum", origin=Origin.FINDING)
    live = with_task(with_task(live, "P1.1.1", status=Status.DONE), "P2.1.1", title="Write to people")
    back = restored(BASE, added(live, "P2.1", "Text"))
    assert {"Pay": "P1.1.3", "Fix the sum": "P1.F.1", "Email": "P2.1.1"}.items() <= where(back).items()
    assert "Text" not in where(back)
    assert (back.plan.tasks[0].status, back.clashes, check(back.plan).ok) == (Status.DONE, (), True)


def test_a_plan_from_elsewhere_takes_the_live_ids_and_links():
    live = with_task(BASE, "P1.1.2", title="Pay refunds through the provider")
    renumbered = {"P1.1.1": "P1.1.3", "P1.1.2": "P1.1.1"}
    tasks = [replace(t, id=renumbered.get(t.id, t.id), covers=(), origin=Origin.IMPORT) for t in live.tasks]
    imported = plan(*tasks, task("P1.1.2", "Audit", after=["P1.1.3"]))
    proposed = aligned(with_task(imported, "P1.1.1", title="Pay each refund through the provider"), live)
    assert [(change.operation, change.id) for change in diff(live, proposed)] == [
        ("change", "P1.1.2"),
        ("add", "P1.1.3"),
    ]
    assert proposed.tasks_by_id["P1.1.3"].depends_on == ("P1.1.1",)
