import json
from dataclasses import replace

import pytest

from plans.designs import read_design
from plans.domain.design import Document, Kind
from plans.planning.contracts import with_contracts
from plans.planning.llm.asking import Asker
from plans.planning.llm.calls import Answer, MemoryLog, Waiting
from plans.planning.llm.providers import model_from_environment
from plans.planning.outline import plan_design
from plans.planning.progress import NoProgress
from tests.model_server import ModelServer, Reply

TEXT = """# Shop

- **FR-1**: The form posts to /coupons/:code to redeem one.
- **FR-2**: Coupons are kept in the coupons table, with a required code (text) and a worth.
- **FR-3**: The shop offers `GET /coupons`.
"""
ENDPOINT = {"element": "FR-1", "method": "post", "path": "/coupons/{code}"}
COLUMNS = [{"name": "code", "type": "text", "required": True}, {"name": "worth"}]
TABLE = {"element": "FR-2", "name": "coupons", "columns": COLUMNS}


def design_of(text=TEXT):
    return read_design([Document(name="design.md", text=text)])


DESIGN = design_of()
PLAN = replace(plan_design(DESIGN, title="Shop"), blueprint=True)


def relay(log):
    return Asker(model=None, log=log, progress=NoProgress(), relay=True)


def requests(design=DESIGN, log=None):
    with pytest.raises(Waiting) as waiting:
        with_contracts(PLAN, design, relay(log or MemoryLog()))
    return waiting.value.requests


def answered(endpoints=(ENDPOINT,), tables=(TABLE,)):
    """A log that holds a scripted answer to the one request."""
    log, [request] = MemoryLog(), requests()
    log.answered(request, Answer(text=json.dumps({"endpoints": endpoints, "tables": tables})))
    return log


def test_prose_adds_to_what_code_reads_and_each_open_type_is_asked_about():
    plan = with_contracts(PLAN, DESIGN, relay(answered()))
    [table] = plan.contracts.tables
    assert [each.name for each in plan.contracts.endpoints] == ["GET /coupons", "POST /coupons/{code}"]
    assert [(c.name, c.type, c.nullable) for c in table.columns] == [
        ("code", "TEXT", False),
        ("worth", "", True),
    ]
    assert (str(table.sources[0]), table.sources[0].by_model) == ("design.md:4", True)
    assert [question.elements for question in plan.questions] == [("FR-2",), ("FR-3", "FR-1")]
    assert "`worth`" in plan.questions[0].text
    assert with_contracts(plan, DESIGN, relay(answered())) == plan


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ({"endpoints": [ENDPOINT | {"method": "DELETE"}]}, "FR-1 does not state"),
        ({"endpoints": [ENDPOINT | {"path": "/coupons"}]}, "FR-1 does not state"),
        ({"endpoints": [ENDPOINT | {"element": "FR-9"}]}, "no passage"),
        ({"tables": [TABLE | {"columns": [{"name": "id"}]}]}, "FR-2 does not say “id”"),
        ({"tables": [TABLE | {"columns": [{"name": "worth", "type": "decimal"}]}]}, "does not say “decimal”"),
    ],
)
def test_what_the_passage_does_not_bear_out_is_sent_back(answer, fault):
    log = answered(**answer)
    requests(log=log)
    assert fault in " ".join(log.rejections.values())


def test_only_a_blueprint_costs_a_call_and_a_long_design_is_split():
    assert (
        len(with_contracts(replace(PLAN, blueprint=False), DESIGN, relay(MemoryLog())).contracts.endpoints)
        == 1
    )
    long = design_of(TEXT + "".join(f"- **FR-{n}**: {'It pays. ' * 4000}\n" for n in range(4, 12)))
    assert [request.name for request in requests(long)] == ["contracts.1", "contracts.2"]


def test_a_run_without_a_model_keeps_what_one_read_while_the_design_still_says_it():
    plan = with_contracts(PLAN, DESIGN, relay(answered()))
    assert with_contracts(plan, DESIGN, None) == plan
    later = with_contracts(plan, design_of(TEXT.replace(" and a worth", "").replace("FR-2", "FR-7")), None)
    [table] = later.contracts.tables
    assert ([column.name for column in table.columns], table.sources[0].element) == (["code"], "FR-7")
    assert later.questions == plan.questions[1:]


def test_an_answer_outlives_its_question_and_what_is_put_out_of_scope_is_no_contract():
    plan = with_contracts(PLAN, DESIGN, None)
    settled = (replace(plan.questions[0], answer="A list of codes"),)
    elements = tuple(replace(element, kind=Kind.NON_GOAL, needs_work=False) for element in plan.elements)
    later = with_contracts(replace(plan, questions=settled, elements=elements), DESIGN, None)
    assert (later.questions, later.contracts.endpoints) == (settled, ())


def test_a_model_that_keeps_inventing_adds_nothing_and_the_plan_says_so():
    invented = json.dumps({"endpoints": [ENDPOINT | {"path": "/admin"}], "tables": []})
    with ModelServer() as server:
        server.script("contracts", *[Reply(text=invented)] * 3)
        asker = Asker(
            model=model_from_environment(server.environment("ollama")), log=MemoryLog(), progress=NoProgress()
        )
        plan = with_contracts(PLAN, DESIGN, asker)
    assert [each.name for each in plan.contracts.endpoints] == ["GET /coupons"]
    assert plan.fallbacks[0].startswith("contracts: only rules read the contracts of FR-1 to FR-3.")


def test_only_a_blueprint_asks_about_open_types():
    blueprint = with_contracts(PLAN, DESIGN, None)
    ordinary = with_contracts(replace(blueprint, blueprint=False), DESIGN, None)
    assert [question.id[:3] for question in blueprint.questions[len(PLAN.questions) :]] == ["QT-"]
    assert (ordinary.questions, ordinary.contracts) == (PLAN.questions, blueprint.contracts)
