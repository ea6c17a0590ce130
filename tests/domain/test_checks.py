from dataclasses import replace
from pathlib import Path

import pytest

from plans.domain.checks import CHECKS, check
from plans.domain.contracts import Contracts, Table
from plans.domain.plan import Interface, Origin, Overview, Phase, Plan, Status, Waiver
from plans.domain.review import Challenge
from tests.builders import element, plan, sound_plan, task


def found(checked, **settings):
    return [f"{problem.level} {problem.code}" for problem in check(checked, **settings).problems]


def one(**fields):
    return sound_plan(task("P1.1.1", **fields))


def rivals(first=None, second=None, *others):
    tasks = task("P1.1.1", files=["a.py"], **first or {}), task("P1.1.2", files=["./A.py"], **second or {})
    return sound_plan(*tasks, *others)


def citing(text, title="Refund an order", **fields):
    return sound_plan(task("P1.1.1", title, covers=["R"]), elements=[element("R", text, **fields)])


def blueprint(*tasks, **fields):
    return sound_plan(*tasks, task("P1.T.1", tests=["A refund is paid"]), blueprint=True, **fields)


FAULTY = {
    "error duplicate-id": sound_plan(task("P1.1.1"), task("P1.1.1")),
    "error cycle": one(after=["P1.V.1"]),
    "error unknown-dependency": one(after=["P1.1.9"]),
    "error unknown-element": one(covers=["R9"]),
    "error later-phase-dependency": sound_plan(task("P1.1.1", after=["P2.1.1"]), task("P2.1.1")),
    "error unsafe-path": one(files=["../a.py"]),
    "error empty-phase": sound_plan(phases=[Phase(number=1), Phase(number=2)]),
    "error uncovered-element": sound_plan(elements=[element("R")]),
    "error untraced-task": sound_plan(
        task("P1.1.1", origin=Origin.PERSON), elements=[element("C", kind="context")]
    ),
    "error file-conflict": rivals(),
    "error no-acceptance": one(acceptance=[" "]),
    "error no-tests": plan(task("P1.1.1"), task("P1.T.1")),
    "error interface-maker": sound_plan(interfaces=(Interface(name="Refund"),)),
    "error interface-order": sound_plan(
        task("P1.1.1", uses=("Refund",)),
        task("P1.1.2"),
        interfaces=(Interface(name="Refund", made_by="P1.1.2"),),
    ),
    "error contract-gap": blueprint(contracts=Contracts(tables=(Table(name="refund"),))),
    "error no-test-contract": blueprint(task("P1.1.1")),
    "error unowned-file": blueprint(task("P1.1.1", files=["shop/*.py"], tests=["It is stored"])),
    "error invalid-handoff": blueprint(overview=Overview(stack=("Go 1.22", "Go 1.23"))),
    "warning shared-file": sound_plan(task("P1.1.1", files=["a.py"]), task("P2.1.1", files=["a.py"])),
    "warning vague-acceptance": one(acceptance=["It works well"]),
    "warning oversized-task": one(files=[f"{number}.py" for number in range(11)]),
    "warning no-files": one(files=[]),
    "warning undeclared-file": one(objective="Then update `shop/urls.py`."),
    "warning unknown-interface": one(uses=("Refund",)),
    "warning weak-link": citing("Passwords are hashed with Argon2."),
    "warning non-goal": citing("Refunds by cheque.", kind="non_goal"),
    "warning stale-review": sound_plan(challenge=Challenge(fingerprint="of another plan")),
}
WAIVABLE = ["uncovered-element", "untraced-task", "file-conflict", "no-acceptance", "no-tests"]
WAIVABLE += ["interface-maker", "interface-order"]
WAIVABLE += ["contract-gap", "no-test-contract", "unowned-file", "invalid-handoff"]


def test_a_sound_plan_has_no_problem():
    report = check(citing("A clerk can refund an order."))
    assert (report.ok, report.problems, report.score, report.coverage) == (True, (), 100, (1, 1))


@pytest.mark.parametrize("expected", FAULTY)
def test_each_fault_raises_its_own_problem_alone(expected):
    assert found(FAULTY[expected]) == [expected]
    assert check(FAULTY[expected]).ok == expected.startswith("warning")


def test_every_check_is_tried_and_documented():
    manual = (Path(__file__).parents[2] / "docs/reference/checks.md").read_text(encoding="utf-8")
    assert [name.split()[1] for name in FAULTY] == list(CHECKS)
    assert [code for code in CHECKS if f"| `{code}` |" not in manual] == []


@pytest.mark.parametrize("expected", FAULTY)
def test_only_waivable_errors_can_be_waived(expected):
    [problem] = check(FAULTY[expected]).problems
    waiver = Waiver(code=problem.code, subject=problem.subject, reason="Agreed")
    report = check(replace(FAULTY[expected], waivers=(waiver,)))
    assert (report.waived, report.problems) == (
        ((problem,), ()) if problem.code in WAIVABLE else ((), (problem,))
    )


def test_a_waiver_lifts_only_its_own_subject():
    waivers = [Waiver(code="uncovered-element", subject="A", reason="Next quarter")]
    report = check(sound_plan(elements=[element("A"), element("B")], waivers=waivers))
    assert ([problem.elements for problem in report.errors], report.coverage) == ([("B",)], (0, 2))


def test_a_cycles_message_gives_the_loop_and_the_wait_that_nobody_wrote():
    [problem] = check(FAULTY["error cycle"]).problems
    assert "P1.1.1 → P1.V.1 → P1.1.1" in problem.message
    assert "a V task waits for the rest of its phase" in problem.message


def test_a_plan_with_nothing_in_it_does_not_pass():
    assert found(Plan()) == ["error empty-phase"]


def test_unknown_references_and_originals_are_unknown_elements():
    faulty = sound_plan(
        task("P1.1.1", references=["X"]), elements=[element("C", kind="context", same_as="Y")]
    )
    assert found(faulty) == ["error unknown-element"] * 2


def test_no_task_is_untraced_in_a_plan_without_elements():
    assert found(one(origin=Origin.DESIGN)) == []


def test_sub_tasks_lend_their_parent_files_and_covers():
    tasks = task("P1.1.1", files=[], origin=Origin.DESIGN), task("P1.1.1.1", covers=["R"], acceptance=[])
    assert found(sound_plan(*tasks, elements=[element("R")])) == []
    assert found(sound_plan(*tasks, task("P1.1.2", files=tasks[1].files), elements=[element("R")])) == [
        "error file-conflict"
    ]


def test_an_indirect_wait_keeps_writers_apart():
    assert found(rivals({}, {"after": ["P1.1.3"]}, task("P1.1.3", after=["P1.1.1"]))) == []


def test_a_conflict_names_only_the_writers_that_can_collide():
    last = task("P1.1.3", files=["a.py"], after=["P1.1.1", "P1.1.2"])
    assert [problem.tasks for problem in check(rivals({}, {}, last)).problems] == [("P1.1.1", "P1.1.2")]


def test_exempt_files_are_a_setting():
    both = sound_plan(*(task(id_, files=["package.json"]) for id_ in ["P1.1.1", "P1.1.2", "P2.1.1"]))
    assert found(both) == found(rivals(), exempt_files=["*.py"]) == []
    assert found(both, exempt_files=[]) == ["error file-conflict", "warning shared-file"]


@pytest.mark.parametrize("status", [Status.DONE, Status.SKIPPED])
def test_settled_work_raises_no_waivable_error(status):
    settled = task("P1.1.1", status=status, acceptance=[], origin=Origin.DESIGN)
    assert found(plan(settled, elements=[element("C", kind="context")])) == []
    assert found(rivals({"status": status})) == []


def test_done_work_still_raises_other_errors():
    assert found(one(status=Status.DONE, after=["P9.9.9"])) == ["error unknown-dependency"]


def test_imported_work_only_warns():
    tasks = (task(id_, origin=Origin.IMPORT, files=["a.py"], acceptance=[]) for id_ in ["P1.1.1", "P1.1.2"])
    assert set(found(plan(*tasks))) == {"warning file-conflict", "warning no-acceptance", "warning no-tests"}


def test_an_imported_task_does_not_excuse_a_conflict_between_others():
    assert found(rivals({}, {}, task("P1.1.3", files=["a.py"], origin=Origin.IMPORT))) == [
        "error file-conflict"
    ]


def test_fix_tasks_may_share_files_or_name_none():
    assert (
        found(rivals({"origin": Origin.FINDING}, {}, task("P1.F.1", origin=Origin.FINDING, files=[]))) == []
    )


def test_validation_is_its_own_criterion():
    assert found(sound_plan(task("P1.V.1", "All tests pass", acceptance=[]))) == []
    assert found(sound_plan(task("P1.V.1", "Everything works", acceptance=[]))) == [
        "warning vague-acceptance"
    ]


@pytest.mark.parametrize("fields", [{"manual": True}, {"title": "Decide on the rounding rule"}])
def test_work_without_code_needs_no_file(fields):
    assert found(one(files=[], **fields)) == []


@pytest.mark.parametrize(("criteria", "expected"), [(12, []), (13, ["warning oversized-task"])])
def test_twelve_criteria_and_ten_files_are_the_most_whatever_is_cited(criteria, expected):
    ids = [f"R{number}" for number in range(40)]
    cases = [f"Case {number} exits 0" for number in range(criteria)]
    big = task("P1.1.1", covers=ids, files=[f"{number}.py" for number in range(10)], acceptance=cases)
    assert found(sound_plan(big, elements=[element(id_) for id_ in ids])) == expected


@pytest.mark.parametrize(
    "criterion",
    [
        "The code is clean",
        "Works as expected.",
        "Search is fast and user-friendly",
        "Errors are handled gracefully",
    ],
)
def test_an_opinion_is_vague(criterion):
    assert found(one(acceptance=[criterion])) == ["warning vague-acceptance"]


@pytest.mark.parametrize(
    "criterion",
    [
        "Search is fast: under 200 ms",
        "A clean checkout builds",
        "The cookie is secure and expires when the browser session ends",
        "The refund appears on the order page",
        "返金が注文ページに表示される",
        "Die Erstattung erscheint in der Bestellung",
    ],
)
def test_an_observation_is_not_vague(criterion):
    assert found(one(acceptance=[criterion])) == []


@pytest.mark.parametrize(
    "objective",
    [
        "Add the table to refunds.py.",
        "Create tests/refunds/test_flow.py.",
        "Add the table as described in docs/design.md.",
        "Add the table, but do not edit shop/orders.py.",
        "Never change shop/orders.py.",
        "Write tests for shop/orders.py.",
        "Update the service to Node.js 22.",
        "The rates come from rates.json.",
        "Add the command `manage.py db_worker` to `shop/refunds.py`.",
        "Implement `python manage.py refund --all`.",
    ],
)
def test_a_file_that_is_declared_or_only_mentioned_is_not_undeclared(objective):
    assert found(one(objective=objective, files=["shop/refunds.py", "tests/refunds/"])) == []


def test_naming_the_design_is_no_order_to_change_it():
    assert found(sound_plan(task("P1.1.1", "Implement design.md"), documents=["design.md"])) == []


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Refunded orders are listed.", "List each refund"),
        ("Jede Rechnungsnummer ist eindeutig.", "Nummer vergeben"),
        ("Кассир оформляет возвраты.", "Форма возврата"),
        ("店員は注文を返金できる。", "返金を実装する"),
        ("店員は注文を返金できる。", "Build the refund form"),
        ("", "Build the refund form"),
    ],
)
def test_a_sound_link_is_not_weak_in_any_language(text, title):
    assert found(citing(text, title)) == []


def test_a_weak_link_is_found_in_other_scripts_too():
    assert found(citing("店員は注文を返金できる。", "画面の色を変更する")) == ["warning weak-link"]


def test_the_score_takes_each_problems_penalty():
    assert check(one(files=[], acceptance=[], after=["P9.9.9"])).score == 100 - 15 - 10 - 10
    assert check(FAULTY["warning shared-file"]).score == 95
    assert check(one(after=[f"P9.9.{number}" for number in range(11)])).score == 0


def test_penalties_shrink_in_a_plan_of_more_than_ten_tasks():
    others = (task(f"P1.2.{number}") for number in range(47))
    assert check(sound_plan(task("P1.1.1", files=[]), *others)).score == 97
