import json
import re
from dataclasses import replace
from difflib import ndiff

import pytest
from markdown_it import MarkdownIt

from plans.domain.plan import Question, Status
from plans.domain.repository import Repository
from plans.domain.review import Audit, Objection, Reviewer
from plans.errors import BadInput
from plans.exports import EXPORTS, export_plan
from tests.builders import element, plan, sound_plan, task, with_task
from tests.exports.samples import AWKWARD, FULL

THREE = sound_plan(
    task("P1.1.1", "First"), task("P1.1.2", "Second", after=["P1.1.1"]), task("P2.1.1", "Third")
)
OBJECTION = Objection(
    id="O1", raised_by=Reviewer.CONTRARIAN, audit=Audit.SCOPE, text="No rollback", tasks=("P1.1.1",)
)


def text_of(exported, name):
    return "".join(export_plan(exported, name).values())


def data_of(exported, name):
    return json.loads(text_of(exported, name))


def changed_lines(before, after, name):
    lines = ndiff(text_of(before, name).splitlines(), text_of(after, name).splitlines())
    return [line[2:].strip() for line in lines if line[0] == "+"]


@pytest.mark.parametrize("name", ["json", "phases", "delivery", "openspec", "csv", "stages", "taskmaster"])
def test_questions_and_open_objections_are_in_every_export(name):
    asked = Question(id="Q1", text="Partial refunds?", assumption="Whole ones only")
    text = text_of(replace(THREE, questions=(asked,), objections=(OBJECTION,)), name)
    assert all(words in text for words in ["Partial refunds?", "Whole ones only", "No rollback"])


@pytest.mark.parametrize("name", ["json", "phases", "delivery", "openspec", "csv", "stages", "taskmaster"])
def test_a_new_title_changes_only_the_lines_of_its_task(name):
    lines = changed_lines(THREE, with_task(THREE, "P1.1.2", title="Renamed"), name)
    assert lines
    assert all("Renamed" in line or line.startswith('"prose"') for line in lines)


@pytest.mark.parametrize(
    ("name", "lines"),
    [("json", 1), ("openspec", 1), ("csv", 1), ("stages", 1), ("taskmaster", 2), ("delivery", 2)],
)
def test_finishing_a_task_changes_only_its_state_and_the_totals(name, lines):
    assert len(changed_lines(THREE, with_task(THREE, "P2.1.1", status=Status.DONE), name)) == lines


@pytest.mark.parametrize("name", ["delivery", "openspec"])
@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_adds_no_heading_checkbox_or_cell(name, text):
    def structure(words):
        filled = plan(task("P1.1.1", words, objective=words, acceptance=[words], files=[words]), goal=words)
        tokens = (
            MarkdownIt().enable("table").parse(re.sub(r"(?s)# Planning Review.*", "", text_of(filled, name)))
        )
        return [token.type for token in tokens if token.type.startswith(("heading", "td", "fence", "html"))]

    assert structure(text) == structure("plain.py")


@pytest.mark.parametrize("name", EXPORTS)
def test_no_text_of_the_plan_leads_a_path_out_of_the_folder(name):
    paths = export_plan(replace(FULL, title="../../x", date="../.."), name)
    assert not [path for path in paths if ".." in path]


def test_delivery_has_its_twelve_headings_and_says_why_one_is_empty():
    text = export_plan(replace(THREE, date="2026-03-01"), "delivery")["docs/plan/2026-03-01-refunds.md"]
    assert re.findall(r"^# (.*)", text, re.MULTILINE) == [
        *[
            "Overview",
            "Inputs",
            "Planning Assumptions",
            "Task Breakdown",
            "Dependency Graph",
            "Execution Order",
        ],
        *[
            "Milestones",
            "Deliverables",
            "Design Traceability",
            "Risks And Sequencing Notes",
            "Planning Review",
        ],
        "Open Questions",
    ]
    assert "# Design Traceability\n\nN/A: the plan holds no design." in text
    assert "Can start now: P1.1.1, P1.T.1." in text
    assert "  P1_1_1 --> P1_1_2\n" in text


def test_a_graph_too_large_for_one_diagram_keeps_every_edge():
    ids = [f"P1.1.{number}" for number in range(1, 41)]
    text = text_of(plan(*(task(id_, after=ids[:at]) for at, id_ in enumerate(ids))), "delivery")
    edges = [diagram.count(" --> ") for diagram in text.split("```mermaid")]
    assert (sum(edges), max(edges) <= 500) == (780, True)


def test_tasks_of_one_stage_share_no_file_not_even_a_manifest():
    tasks = task("P1.1.1", files=["package.json"]), task("P1.1.2", files=["./Package.json"]), task("P1.1.3")
    stages = data_of(sound_plan(*tasks), "stages")["stages"]
    assert [[each["taskId"] for each in stage["tasks"]] for stage in stages] == [
        ["P1.1.1", "P1.1.3", "P1.T.1"],
        ["P1.1.2"],
        ["P1.V.1"],
    ]
    [last] = stages[-1]["tasks"]
    assert (last["timeoutMs"], last["maxRetries"], last["prompt"][:23]) == (
        600000,
        2,
        "# P1.V.1 All tests pass",
    )
    assert last["acceptance"][-2:] == [
        "Every changed file parses without a syntax error",
        "The test suite passes",
    ]


def test_task_master_is_told_what_the_phases_imply():
    tasks = data_of(THREE, "taskmaster")["master"]["tasks"]
    assert [each["dependencies"] for each in tasks] == [[], [1], [], [1, 2, 3], [4], [4], [5, 6]]


def test_openspec_keeps_the_designs_own_scenarios_and_gives_any_language_a_shall():
    elements = [
        element("1.1", "1. WHEN a clerk asks THEN the shop SHALL refund"),
        element("1.2", "2. 店員は返金できる"),
        element(
            "undo", "### Requirement: Undo\nIt MUST undo.\n\n#### Scenario: Twice\n- **WHEN** a\n- **THEN** b"
        ),
    ]
    spec = export_plan(replace(THREE, elements=tuple(elements)), "openspec")[
        "openspec/changes/refunds/specs/refunds/spec.md"
    ]
    assert "- **WHEN** a clerk asks\n- **THEN** the shop SHALL refund" in spec
    assert "The system SHALL meet this: 店員は返金できる" in spec
    assert "### Requirement: Undo\n\nIt MUST undo." in spec
    assert "#### Scenario: Twice\n- **WHEN** a\n- **THEN** b" in spec


def test_the_handoff_says_why_it_is_blocked():
    assert "## Status\n\ncomplete" in text_of(THREE, "openspec")
    assert "## Status\n\nblocked: 1 open objection" in text_of(
        replace(THREE, objections=(OBJECTION,)), "openspec"
    )


def test_openspec_takes_no_empty_plan():
    with pytest.raises(BadInput, match="no task"):
        export_plan(plan(), "openspec")


@pytest.mark.parametrize("name", ["blueprint", "briefs", "delivery", "openspec"])
def test_files_are_marked_new_or_existing(name):
    made = sound_plan(task("P1.1.1", files=["a.py", "b.py", "c.py"]))
    text = text_of(replace(made, repository=Repository(name="shop", existing=("a.py",), new=("b.py",))), name)
    assert set(re.findall(r"`(\w\.py)` \((\w+)\)", text)) == {("a.py", "existing"), ("b.py", "new")}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_holds_the_file_that_it_names_as_its_entry(name):
    entry = EXPORTS[name].entry.format(date="undated", feature="refunds")
    assert entry in export_plan(THREE, name)


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_defines_the_interfaces(name):
    assert "cents: int" in "".join(export_plan(FULL, name).values())


def test_the_blueprint_has_the_routes_and_tables_of_interfaces():
    route = replace(FULL.interfaces[0], name="Route", definition="POST /refunds/{id}/approve")
    table = replace(route, name="Table", definition="CREATE TABLE refunds (id int);", assumed=False)
    files = export_plan(replace(FULL, interfaces=(route, table)), "blueprint")
    [openapi] = (text for path, text in files.items() if path.endswith("openapi.yaml"))

    assert "/refunds/{id}/approve" in openapi
    assert "the interface Route, which is assumed" in openapi
    assert "the interface Table\n" in files["SCHEMA.md"]
