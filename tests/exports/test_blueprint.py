import json
from dataclasses import replace

import pytest
import yaml
from markdown_it import MarkdownIt

from plans.domain.contracts import Column, Contracts, Endpoint, Source, Table
from plans.domain.plan import Checkpoint, Overview, Status
from plans.exports import export_plan
from plans.formats.plan_json import plan_from_data, plan_to_data
from tests.builders import element, plan, task, with_task
from tests.exports.samples import AWKWARD
from tests.reading import read_plan

AT = (Source(element="T1", document="design.md", lines=(3, 5)),)
TABLE = Table(
    name="refund_line",
    columns=(Column(name="code", type="VARCHAR(6)", nullable=False), Column(name="why")),
    sources=AT,
)
PLAN = plan(
    task(
        "P1.1.1",
        "Store",
        covers=["T1"],
        files=["a.py", "tests/test_a.py"],
        tests=["It is kept"],
        gates=["pytest"],
    ),
    task("P1.1.2", "Show", after=["P1.1.1"], files=["a.py"]),
    task("P1.1.3", "Send", after=["P1.1.1"]),
    elements=[element("T1", kind="table")],
    overview=Overview(stack=("Django 5.2", "Redis", "zod@^4"), decisions=("Pattern: outbox",)),
    blueprint=True,
    contracts=Contracts(
        endpoints=(Endpoint(method="GET", path="/refunds/{id}", sources=AT),), tables=(TABLE,)
    ),
    checkpoints=(Checkpoint(task="P1.1.1", commit="9f2c", at="2026-03-01T10:00:00Z"),),
)


def files(exported=PLAN):
    return export_plan(exported, "blueprint")


def test_the_task_graph_gives_each_task_its_contract_and_then_the_batches():
    text = files()["TASK-GRAPH.md"]
    for line in [
        "### TASK-002: Show",
        "- **depends_on:** [TASK-001]",
        "| 1 | It is kept | unit | `tests/test_a.py` |",
        "- **Checkpoint:** commit: `9f2c`, at: 2026-03-01T10:00:00Z",
        "- Batch 2: TASK-002, TASK-003",
    ]:
        assert line in text.splitlines()
    assert [text.count(f"**can_parallel:** {word}") for word in ("false", "true")] == [1, 2]


def test_pages_cite_their_lines_and_name_their_owners():
    pages = files()
    assert all(
        "- Source: design.md:3-5\n- Built by: P1.1.1" in pages[name]
        for name in ("SCHEMA.md", "INTERFACES.md")
    )
    assert "| `a.py` | TASK-001 (P1.1.1), TASK-002 (P1.1.2) |" in pages["FILE_OWNERSHIP_MAP.md"]
    assert "- Pattern: outbox" in pages["DECISIONS.md"]


def test_contracts_leave_open_what_the_design_does():
    source = files()["contracts/refunds.contracts.ts"]
    assert "  code: z.string().max(6),\n  why: z.unknown().nullable()," in source
    assert "export type RefundLine = z.infer<typeof RefundLineSchema>;" in source
    operation = yaml.safe_load(files()["contracts/openapi.yaml"])["paths"]["/refunds/{id}"]["get"]
    assert operation["parameters"] == [{"name": "id", "in": "path", "required": True, "schema": {}}]
    assert list(operation["responses"]) == ["default"]


def test_the_handoffs_hash_follows_the_tables_and_not_their_place():
    def handoff(table):
        return json.loads(files(replace(PLAN, contracts=Contracts(tables=(table,))))["HANDOFF.json"])

    found = handoff(TABLE)
    assert (found["task_count"], found["contracts_path"]) == (3, "contracts/")
    assert found["stack_versions"] == {"Django": "5.2", "Redis": None, "zod": "^4"}
    assert handoff(replace(TABLE, sources=())) == found != handoff(replace(TABLE, columns=TABLE.columns[:1]))


def test_it_is_the_same_after_a_round_trip_and_finishing_a_task_changes_one_line():
    assert files(plan_from_data(plan_to_data(PLAN))) == files()
    before, after = (
        "".join(files(each).values()).splitlines()
        for each in (PLAN, with_task(PLAN, "P1.1.2", status=Status.DONE))
    )
    assert [new for old, new in zip(before, after, strict=True) if old != new] == ["- **Status:** done"]


def test_json_shows_each_tasks_profile_and_import_ignores_it_without_a_notice():
    text = export_plan(PLAN, "json")["plan.json"]
    first = json.loads(text)["tasks"][0]
    assert (first["type"], first["test_contract"][0]["test_file"]) == ("feature", "tests/test_a.py")
    read = read_plan("plan.json", text.encode())
    assert (read.plan, read.notices) == (PLAN, ())


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_adds_no_heading_or_cell(text):
    def structure(words):
        table = Table(name=words, columns=(Column(name=words, type=words, default=words),))
        contracts = Contracts(endpoints=(Endpoint(method="GET", path=words, summary=words),), tables=(table,))
        filled = plan(
            task("P1.1.1", words, objective=words, tests=[words], files=[words]), contracts=contracts
        )
        pages = "\n".join(page for name, page in files(filled).items() if name.endswith(".md"))
        tokens = MarkdownIt().enable("table").parse(pages)
        return [token.type for token in tokens if token.type.startswith(("heading", "td", "fence", "html"))]

    assert structure(text) == structure("plain.py")
