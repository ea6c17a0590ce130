"""The review of a phase, and what passes between an agent and the team."""

import pytest

pytestmark = pytest.mark.stack

CLEAN = "printf '## Findings\\n\\nNone.\\n' > .planner/review.md"
FAULT = "printf '## Findings\\n\\n### High\\n- `a.txt:1` %s\\n' \"{}\" > .planner/review.md"
TASK = {"files": ["a.txt"], "does": "echo draft > a.txt"}


def test_a_reviews_finding_is_fixed_and_the_next_phase_follows(shop):
    shop.plan(TASK, {"id": "P2.1.1", "does": "echo later > b.txt"}, require_review=True)
    shop.script(
        "review",
        "cat .planner/phase.diff > $SCRIPTS/diff-$PLANNER_PHASE; rm run.sh; git commit -qam Meddle\n"
        f"if grep -q draft a.txt; then {FAULT.format('It is only a draft.')}; else {CLEAN}; fi",
    )
    shop.script("P1.F.1", "echo final > a.txt")
    shop.build()

    assert shop.started() == ["P1.1.1", "review", "P1.F.1", "review", "P2.1.1", "review"]
    assert (shop.get()["state"], shop.files()) == ("complete", {"a.txt", "b.txt"})
    assert {task["proof"]["state"] for task in shop.get("tasks")["items"]} == {"verified"}
    diffs = [(shop.scripts / f"diff-{number}").read_text() for number in (1, 2)]
    assert [("+final" in diff, "+later" in diff) for diff in diffs] == [(True, False), (False, True)]


@pytest.mark.parametrize("runner", ["pytest", "shell"])
def test_a_test_that_failed_from_the_start_is_fixed_before_the_phase_closes(shop, runner):
    files = {
        "pytest": {
            "planner.toml": f'test = "{shop.pytest}"\nallow = ["test", "{shop.pytest}"]',
            "test_old.py": "import os\n\n\ndef test_old():\n    assert os.path.exists('mended')\n",
        },
        "shell": {"tests/test_old.sh": "test -f mended"},
    }
    shop.plan(TASK | {"gates": ["test -f a.txt"]}, files=files[runner], require_review=True, retries=1)
    shop.script("review", CLEAN)
    shop.script("P1.F.1", "if [ -f $SCRIPTS/again ]; then touch mended; else touch idle $SCRIPTS/again; fi")
    shop.build()
    assert (shop.get()["state"], shop.files()) == ("complete", {"a.txt", "mended"})
    assert shop.task()["proof"]["state"] == "verified"


@pytest.mark.parametrize("review", [FAULT.format("Fault $(git rev-parse HEAD)"), "echo Hello"])
def test_three_rounds_that_do_not_come_clean_stop_for_a_person(shop, review):
    shop.plan(TASK, require_review=True)
    shop.script("review", review)
    for number in (1, 2, 3):
        shop.script(f"P1.F.{number}", "echo more >> a.txt")
    assert "did not come clean" in shop.build(status=1)
    assert (shop.started().count("review"), shop.get()["active_phase"]) == (3, 1)


def test_a_question_and_a_proposal_reach_the_team_and_the_answer_returns(shop):
    asks = "echo Which currency? > .planner/question.md; printf '# Add a cache\\nIt is slow.' > .planner/proposals.md"
    shop.plan({"does": f"touch a.txt; grep -q Euros $SCRIPTS/P1.1.1.brief || {{ {asks}; }}"})
    assert "Which currency?" in shop.build()
    assert (shop.statuses(), shop.landed()) == (["blocked"], [])
    assert [finding["title"] for finding in shop.get("findings")["items"]] == ["Add a cache"]
    colleague = shop.server.api(shop.server.token("colleague@example.com"))
    colleague.post(f"/projects/{shop.slug}/tasks/P1.1.1/answer", json={"answer": "Euros."}).raise_for_status()
    shop.build()
    assert (shop.statuses(), shop.files()) == (["done"], {"a.txt"})


def test_a_file_that_another_task_holds_is_not_written(shop):
    shop.plan({"files": ["b.txt"]}, TASK | {"does": "touch a.txt; echo mine > b.txt"})
    shop.post("tasks/P1.1.1/claim", json={"agent": "editor"})
    shop.build(status=1)
    assert "another task is working on" in shop.task("P1.1.2")["note"]


def test_where_proof_is_required_a_gate_that_is_not_allowed_holds_the_task(shop):
    shop.plan(TASK | {"gates": ["make lint"]}, require_proof=True)
    assert "does not allow" in shop.build()
    assert (shop.statuses(), shop.started()) == (["blocked"], [])
