import io
import json
import zipfile
from collections import Counter

import pytest

from plans.cli.inputs import load_plan
from plans.domain.checks import check
from plans.domain.plan import Origin, Status
from plans.errors import BadInput
from plans.exports import export_plan
from plans.imports import read_plan_files, ticked_tasks
from plans.limits import DEFAULT_LIMITS
from tests.builders import plan, sound_plan, task
from tests.exports.samples import FULL
from tests.reading import read_plan


def item(id_, *dependencies, **fields):
    return {"id": id_, "title": f"Task {id_}", "dependencies": dependencies, **fields}


def read_json(data, **options):
    return read_plan_files([("upload", json.dumps(data).encode())], **options)


def files_of(exported, name="phases"):
    return [(path, text.encode()) for path, text in export_plan(exported, name).items()]


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files:
            archive.writestr(path, content)
    return [("plan.zip", buffer.getvalue())]


@pytest.mark.parametrize("kind", [int, str, float])
def test_task_master_numbers_mean_a_sibling_first_and_nothing_is_repaired(kind):
    subtasks = [item(kind(1), kind(2)), item(kind(2), kind(7), "7.1")]
    tasks = [item(kind(2), kind(99), subtasks=subtasks), item(kind(7), kind(7), subtasks=[item("7.1")])]
    found = read_json({"tasks": tasks})
    assert [(t.id, t.source_id, t.depends_on) for t in found.plan.tasks] == [
        ("P1.1.2", "2", ("99",)),
        ("P1.1.2.1", "2.1", ("P1.1.2.2",)),
        ("P1.1.2.2", "2.2", ("P1.1.7", "P1.1.7.1")),
        ("P1.1.7", "7", ("P1.1.7",)),
        ("P1.1.7.1", "7.1", ()),
    ]
    assert {error.code for error in check(found.plan).errors} == {"unknown-dependency", "cycle"}


def test_tags_are_named_and_one_can_be_chosen():
    data = {"spike": {"tasks": [item(5)]}, "master": {"tasks": [item(1)]}}
    usual, chosen = read_json(data), read_json(data, tag="spike")
    assert (usual.tags, usual.plan.tasks[0].title) == (("master", "spike"), "Task 1")
    assert (chosen.tags, chosen.plan.tasks[0].title) == (("spike", "master"), "Task 5")
    assert "It also has spike" in usual.notices[0]
    with pytest.raises(BadInput, match="Choose from: spike and master"):
        read_json(data, tag="other")


def test_task_master_says_what_it_could_not_place():
    found = read_json({"tasks": [item(1, status="deferred", priority="high"), item(1, status="Cancelled")]})
    assert [(t.id, t.status) for t in found.plan.tasks] == [("P1.1.1", "blocked"), ("P1.1.2", "skipped")]
    assert all(words in " ".join(found.notices) for words in ["'deferred'", "repeats the id 1", "priority"])


def test_changes_made_in_task_master_win():
    data = json.loads(
        files_of(sound_plan(task("P1.1.1"), task("P1.1.2", after=["P1.1.1"])), "taskmaster")[0][1]
    )
    tasks = data["master"]["tasks"]
    tasks[0] |= {"title": "Renamed", "status": "done", "details": "Use a queue.", "subtasks": [item(1)]}
    tasks[1]["dependencies"] = [3]
    tasks.append(item(5, 2))
    found = read_json(data).plan.tasks_by_id
    first = found["P1.1.1"]
    assert (first.title, first.status, first.objective) == ("Renamed", "done", "Use a queue.")
    assert [found[id_].depends_on for id_ in ("P1.1.2", "P1.V.1", "P2.1.5")] == [("P1.T.1",), (), ("P1.1.2",)]
    assert (first.origin, found["P1.1.1.1"].origin) == (Origin.STANDARD, Origin.IMPORT)


def test_stages_from_elsewhere_become_phases():
    first = {"taskId": "a", "prompt": "# Add it\nWith care.", "plannedFiles": ["a.py"], "timeoutMs": 5}
    second = {"taskId": "b", "prompt": "Test it", "dependsOn": ["a", "c"], "maxRetries": 2}
    found = read_json(
        {"objective": "Refund", "stages": [{"name": "Build", "tasks": [first]}, {"tasks": [second]}]}
    )
    assert [(t.id, t.source_id, t.title, t.depends_on) for t in found.plan.tasks] == [
        ("P1.1.1", "a", "Add it", ()),
        ("P2.1.1", "b", "Test it", ("P1.1.1", "c")),
    ]
    assert (found.plan.goal, found.plan.phases[0].title) == ("Refund", "Build")
    assert found.notices == ("upload: left out 1 field that a plan has no place for: timeoutMs.",)


def test_phases_that_people_wrote_are_imported():
    overview = b"# Refunds\n## Goal\nRefund.\n## Phases\n- **Phase 1**: The tables\n- **Phase 2**: Later"
    checklist = b"# Phase 1 - Storage\n## P1.1 A\n1. [x] In `a.py`\n   - [ ] Sub\n1. [ ] B\n"
    checklist += b"## Extra\n- [ ] C\n## Notes\nHi"
    found = read_plan_files([("PLAN.MD", overview), ("phase_1.md", checklist)])
    assert [each.id for each in found.plan.tasks] == ["P1.1.1", "P1.1.1.1", "P1.1.2", "P1.2.1"]
    assert (found.plan.tasks[0].files, {each.origin for each in found.plan.tasks}) == (("a.py",), {"import"})
    assert (found.plan.phases[0].title, found.plan.phases[0].reason) == ("Storage", "The tables")
    assert ["“Notes”" in found.notices[0], "PHASE_2.MD" in found.notices[1]] == [True, True]


def test_a_plan_that_only_cites_its_design_claims_no_coverage():
    report = check(read_plan_files(files_of(FULL)).plan)
    assert (report.coverage.total, [e for e in report.errors if e.code == "unknown-element"]) == (0, [])


def test_a_zip_is_read_like_its_files_and_the_rest_is_named():
    found = read_plan_files(
        zipped([*files_of(FULL), ("logo.png", b"\x89PNG"), ("__MACOSX/._PLAN.MD", b"\0")])
    )
    assert found.plan == read_plan_files(files_of(FULL)).plan
    assert "logo.png" in found.notices[0]


def test_a_spec_kit_folder_gives_its_tasks_and_not_its_checklists():
    files = [(name, b"- [ ] " + name.encode()) for name in ("plan.md", "tasks.md", "checklists/ux.md")]
    assert [each.title for each in read_plan_files(files).plan.tasks] == ["tasks.md"]


def test_ticks_keep_their_ids_across_gaps():
    exported = plan(
        task("P2.3.4", "a | b"), task("P2.3.9", "Open"), task("P2.3.9.5", "Sub", status=Status.DONE)
    )
    name, content = files_of(exported)[1]
    assert ticked_tasks([(name, content.replace(b"4. [ ]", b"4. [X]"))]) == [
        ("P2.3.4", "a | b"),
        ("P2.3.9.5", "Sub"),
    ]


def test_ticks_come_only_from_phase_files():
    with pytest.raises(BadInput, match="PHASE_n"):
        ticked_tasks([("tasks.md", b"- [x] Go")])


REFUSALS = {
    "There is no plan in what was given": [],
    "There is no plan in notes.md": [("notes.md", b"# Notes")],
    "PLAN.MD holds no task": files_of(FULL)[:1],
    "more than one plan here: a/tasks.md and b/tasks.md": [
        ("a/tasks.md", b"- [ ] a"),
        ("b/tasks.md", b"- [ ] b"),
    ],
    "both hold phase 1": [files_of(FULL)[1], ("PHASE_1 (2).MD", files_of(FULL)[1][1])],
    "leaves the archive": zipped([("../tasks.md", b"- [ ] a")]),
    "zip bomb": zipped([("tasks.md", b" " * 26 * 2**20)]),
    "tasks.md holds the NUL character at line 2": [
        ("tasks.md", b"- [ ] Add the table\n- [ ] Add\0 the index\n")
    ],
    "line 1, column 22 holds a \\u escape that is the NUL": [
        ("t.json", b'{"tasks": [{"title": "\\u0000"}]}')
    ],
    "tasks[0].title (in 4) is missing": [("t.json", b'{"tasks": [{"id": 4}]}')],
    "stages[0].tasks[0].taskId is missing": [("s.json", b'{"stages": [{"tasks": [{}]}]}')],
    "too large for an id": [("PHASE_1.MD", b"## P1.1 A\n1234567. [ ] a")],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(BadInput) as refusal:
        read_plan_files(REFUSALS[cause])
    assert cause in str(refusal.value)


def test_an_entity_never_becomes_a_character_that_cannot_be_stored():
    assert read_plan("PHASE_1.MD", b"## P1.1 A\n1. [ ] &#0;&#55296;").plan.tasks[0].title == "&#0;&#55296;"


@pytest.mark.corpus
def test_every_real_plan_has_its_counts_states_and_dependencies(corpus):
    for path, expected in json.loads((corpus / "EXPECTED.json").read_text())["plans"].items():
        found = load_plan(str(corpus / path), DEFAULT_LIMITS).plan
        top, states = found.top_level_tasks, Counter(each.status for each in found.tasks)
        counts = {
            "top_level_tasks": len(top),
            "subtasks": len(found.tasks) - len(top),
            "done_items": states[Status.DONE],
            "done_top_level": sum(each.status is Status.DONE for each in top),
            "in_progress_items": states[Status.IN_PROGRESS],
            "dependency_edges": sum(
                id_ in found.tasks_by_id for each in found.tasks for id_ in each.depends_on
            ),
            "task_dependency_edges": sum(len(each.depends_on) for each in top),
        }
        figures = expected["script"] | expected.get("model-labelled", {})
        assert counts == {name: figures.get(name, value) for name, value in counts.items()}, path
        assert {each.origin for each in found.tasks} == {Origin.IMPORT}
        for name in ("phases", "stages", "taskmaster", "openspec"):
            assert read_plan_files(files_of(found, name)).plan.tasks == found.tasks, (path, name)
