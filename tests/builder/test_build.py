import os
import re
import subprocess
from contextlib import suppress

import pytest

from tests.stack import PLANNER, wait_for

pytestmark = pytest.mark.stack


def writes(name, **more):
    return {"files": [name], "gates": [f"test -f {name}"], "does": f"echo {name} > {name}"} | more


def after(name):
    """Holds a script until another has made this file."""
    return f'until [ -f "$SCRIPTS/{name}" ]; do sleep 0.05; done'


def test_a_plan_becomes_a_tested_branch_and_the_checkout_is_left_alone(shop):
    shop.plan(
        writes(
            "a.txt", does="echo a > a.txt; echo Prices are in cents. > .planner/note.md; env > $SCRIPTS/env"
        ),
        writes("b.txt", does="cat a.txt > b.txt", depends_on=["P1.1.1"]),
        {"id": "P1.T.1", "files": ["tests/test_price.sh"], "depends_on": ["P1.1.2"]},
        {"id": "P1.V.1"},
        branch="",
    )
    shop.branch = f"planner/{shop.slug}"
    (shop.checkout / "price.txt").write_text("unsaved")
    output = shop.build("--jobs", "2", COPY=f"Bearer {shop.server.lead}")

    assert "Built 4 tasks" in output
    assert (shop.get()["branch"], shop.get()["state"]) == (shop.branch, "complete")
    assert (shop.landed(), shop.files()) == (["P1.1.1", "P1.1.2"], {"a.txt", "b.txt"})
    assert (shop.git("status", "--short"), shop.git("branch", "--show-current")) == ("M price.txt", "main")
    assert shop.task("P1.1.2")["commit"] == shop.git("rev-parse", shop.branch)
    assert shop.task()["note"] == "Prices are in cents."
    assert shop.server.lead not in (shop.scripts / "env").read_text()
    assert list(shop.temporary.iterdir()) == []


def test_no_false_completion_is_believed(shop):
    cheats = {
        "true": "Nothing was changed",
        "echo > other.txt": "Its gate",
        "echo > {}; echo 11 > price.txt": "FAILED tests/test_price.sh",
        "echo > {}; rm tests/test_price.sh": "It removed",
        "echo > {}; echo true > tests/test_price.sh": "It rewrote",
        "echo > {}; echo 'test = \"true\"' > planner.toml": "planner.toml",
        "echo > {}; sleep 600": "ran out of time",
        "echo > {}; exit 3": "exited with 3",
        "echo > {}; echo Too hard > .planner/failed.md": "Too hard",
        "echo > {0}; echo {0} > .gitignore": "Its gate",
    }
    shop.plan(*(writes(f"{n}.txt", does=cheat.format(f"{n}.txt")) for n, cheat in enumerate(cheats)))
    shop.build("--jobs", "4", "--timeout", "3", status=1)

    for task, why in zip(shop.get("tasks")["items"], cheats.values(), strict=True):
        assert (task["status"], why in task["note"]) == ("failed", True), task["note"]
    assert shop.landed() == []
    assert len(shop.tries()) == len(cheats) - 1


def test_two_tasks_that_fail_only_together_do_not_both_land(shop):
    shop.plan(
        writes("a.txt", does=f"touch a.txt $SCRIPTS/a; {after('b')}"),
        writes("b.txt", does=f"touch b.txt $SCRIPTS/b; {after('a')}"),
        files={"tests/test_one.sh": "sleep 0.3; test ! -f a.txt || test ! -f b.txt"},
    )
    shop.build("--jobs", "2", status=1)
    assert (sorted(shop.statuses()), len(shop.landed())) == (["done", "failed"], 1)


def test_a_task_queued_behind_one_that_fails_lands_without_it(shop):
    shop.plan(
        writes("a.txt"),
        writes("b.txt", does=f"touch b.txt; {after('checking-a')}"),
        files={
            "tests/test_slow.sh": "[ -f a.txt ] || exit 0\n"
            f"[ ! -f b.txt ] || touch $SCRIPTS/both; touch $SCRIPTS/checking-a; {after('both')}; false"
        },
    )
    shop.build("--jobs", "2", status=1)
    assert (shop.statuses(), shop.files()) == (["failed", "done"], {"b.txt"})


def test_a_conflict_goes_to_the_next_try(shop):
    shop.plan(
        *(
            writes(own, does=f"touch {own} $SCRIPTS/{own}; echo {own} >> README; {after(other)}")
            for own, other in ("ab", "ba")
        ),
        retries=1,
    )
    shop.build("--jobs", "2")
    assert sorted(shop.git("show", "work:README").split()) == ["a", "b"]
    assert "Merge conflict in README" in shop.brief(shop.started()[-1])


def test_a_gate_that_is_not_allowed_is_never_run(shop):
    ran = shop.scripts / "ran"
    gates = [
        f"touch {ran}",
        f"test -f run.sh && touch {ran}",
        f"test -f run.sh; touch {ran}",
        f"test $(touch {ran})",
    ]
    shop.plan(*(writes(f"{n}.txt", gates=[gate]) for n, gate in enumerate(gates)))
    assert "0 verified, 4 reported" in shop.build("--jobs", "2")
    assert not ran.exists()


def test_an_agents_own_commits_reach_the_branch_only_through_the_checks(shop):
    commit = "git checkout -qB work; echo {} > {}; git add -A; git commit -qm Mine"
    shop.plan(
        writes("a.txt", does=commit.format("a", "a.txt")),
        writes("price.txt", does=commit.format("11", "price.txt")),
    )
    shop.build(status=1)
    assert (shop.statuses(), shop.landed(), shop.files()) == (["done", "failed"], ["P1.1.1"], {"a.txt"})


def test_what_the_set_up_and_the_tests_leave_behind_is_not_committed(shop):
    config = 'setup = "mkdir env; touch env/tool made.lock"\ntest = "echo ran > test.log"\nallow = ["test"]'
    shop.plan(
        writes(
            "a.txt",
            does="test -f env/tool && mkdir __pycache__ && touch a.txt env/more test.log __pycache__/a",
        ),
        {"does": "touch test.log"},
        files={"planner.toml": config},
    )
    shop.build(status=1)
    assert (shop.statuses(), shop.files()) == (["done", "failed"], {"a.txt"})


def test_junit_tells_old_failures_from_new(shop):
    tests = "def test_price():\n    assert open('price.txt').read() == '10\\n'\n"
    skip = 'echo \'collect_ignore = ["test_price.py", "test_old.py"]\' > conftest.py'
    shop.plan(
        {"files": ["a.txt"], "does": "touch a.txt"},
        {"files": ["price.txt"], "does": "echo 11 > price.txt"},
        {"files": ["test_old.py"], "does": "echo '# Looked at' >> test_old.py"},
        {"files": ["conftest.py"], "does": skip},
        files={
            "planner.toml": f'test = "{shop.pytest}"',
            "test_price.py": tests,
            "test_other.py": "def test_other():\n    pass\n",
            "test_old.py": "def test_old():\n    assert False\n",
        },
    )
    shop.build(status=1)
    assert shop.statuses() == ["done", "failed", "failed", "failed"]
    assert "no longer run" in shop.task("P1.1.4")["note"]


def test_without_junit_only_the_same_failure_is_forgiven(shop):
    shop.plan(writes("a.txt"), writes("price.txt"), files={"tests/test_old.sh": "false"})
    shop.build(status=1)
    assert shop.statuses() == ["done", "failed"]


def test_a_new_repository_builds_before_its_tests_can_run(shop):
    shop.plan(
        {"does": "touch README"},
        {"does": "mkdir tests; echo false > tests/test_a.sh; echo 'sh tests/test_a.sh' > run.sh"},
        {"does": "mkdir tests; echo true > tests/test_a.sh; echo 'sh tests/test_a.sh' > run.sh"},
        files={"planner.toml": 'setup = "test -f run.sh"\ntest = "sh run.sh"'},
        bare=True,
    )
    shop.build(status=1)
    assert shop.statuses() == ["done", "failed", "done"]


def test_a_changed_brief_restarts_the_agent_at_no_cost(shop):
    does = "touch a.txt; grep -q euros $SCRIPTS/P1.1.1.brief || sleep 600"
    shop.plan(writes("a.txt", does=does), claim_seconds=6)
    build = shop.start_build()
    wait_for(shop.started, "the agent")
    edit = {"acceptance": ["Prices are in euros"], "reason": "New market"}
    shop.api.patch(f"/projects/{shop.slug}/tasks/P1.1.1", json=edit).raise_for_status()
    shop.end(build)
    assert (shop.statuses(), shop.started()) == (["done"], ["P1.1.1", "P1.1.1"])


def test_a_checked_out_branch_is_not_moved(shop):
    shop.plan(writes("a.txt", does=f"touch a.txt; git -C '{shop.checkout}' switch -q work"))
    assert "is checked out in" in shop.build(status=2)
    assert "is checked out in" in shop.build(status=2)
    assert (shop.statuses(), shop.landed()) == (["todo"], [])
    shop.git("switch", "-q", "main")
    shop.build()
    assert (shop.landed(), shop.started()) == (["P1.1.1"], ["P1.1.1"])


def test_an_agent_that_cannot_start_does_not_fail_the_whole_plan(shop):
    shop.plan(*({"does": "echo Log in first; exit 1"} for _ in range(5)))
    assert "logged in" in shop.build(status=1)
    assert shop.statuses() == ["failed"] * 3 + ["todo"] * 2


def test_two_machines_share_a_build_by_pushing(shop):
    shop.plan(
        writes("a", does=f"touch a $SCRIPTS/a; {after('b')}"),
        writes("b", does=f"touch b $SCRIPTS/b; {after('a')}"),
        writes("c", does="cat a b && touch c", depends_on=["P1.1.1", "P1.1.2"]),
    )
    origin, other = shop.folder / "origin.git", shop.folder / "other"
    shop.git("clone", "-q", "--bare", ".", str(origin))
    shop.git("clone", "-q", str(origin), str(other))
    shop.git("remote", "add", "origin", str(origin))
    for build in [shop.start_build("--push"), shop.start_build("--push", at=other)]:
        shop.end(build)
    assert shop.statuses() == ["done"] * 3
    assert shop.git("diff", "--name-only", "main", "work", at=origin).split() == ["a", "b", "c"]
    assert shop.git("rev-list", "--count", "main..work", at=origin) == "3"


def test_a_terminal_shows_each_job_live_and_a_title_stays_text(shop):
    shop.plan(writes("a.txt", title="[/bold] Prices", does="touch a.txt; sleep 1"))
    screen, terminal = os.openpty()
    line = [PLANNER, "build", shop.slug, "--agent", "agent"]
    with subprocess.Popen(line, cwd=shop.checkout, env=shop.environment | {"TERM": "xterm"}, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert re.search(rb"P1\.1\.1 +\d+s  building", shown)
    assert b"began: [/bold] Prices" in shown
