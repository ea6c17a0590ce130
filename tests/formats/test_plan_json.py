import json
from pathlib import Path

import jsonschema
import pytest

from plans.errors import BadInput, TooLarge
from plans.exports import export_plan
from plans.formats import json_text
from plans.formats.plan_json import plan_from_data, plan_schema, plan_to_data
from plans.formats.reading import ReadPlan
from plans.limits import Limits
from tests.exports.samples import FULL
from tests.reading import read_plan

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/plan.schema.json").read_text(encoding="utf-8"))
LEAST = {"format": 1, "phases": [{"number": 1}], "tasks": [{"id": "P1.1.1", "title": "Refund"}]}


def content(task=None, **fields):
    return json.dumps(LEAST | {"tasks": [LEAST["tasks"][0] | (task or {})]} | fields).encode()


def read(task=None, **fields):
    return read_plan("plan.json", content(task, **fields))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_makes_the_round_trip(encoding):
    assert read_plan("plan.json", export_plan(FULL, "json")["plan.json"].encode(encoding)) == ReadPlan(FULL)


def test_data_makes_the_round_trip_and_is_left_unchanged():
    data = plan_to_data(FULL)
    assert plan_from_data(data) == FULL
    assert data == plan_to_data(FULL)


def test_the_published_schema_is_current():
    assert plan_schema() == SCHEMA, "Write it again: docs/development.md gives the command."


def test_the_schema_takes_exports_and_the_least_plan_but_no_less():
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.validate(json.loads(export_plan(FULL, "json")["plan.json"]))
    validator.validate(LEAST)
    assert not validator.is_valid(LEAST | {"tasks": [{"id": "P1.1.1"}]})


def test_groups_are_made_from_task_ids():
    [phase] = read(tasks=[{"id": id_, "title": "A"} for id_ in ["P1.T.1", "P1.10.1", "P1.2.1"]]).plan.phases
    assert [(group.id, group.title) for group in phase.groups] == [
        ("P1.2", ""),
        ("P1.10", ""),
        ("P1.T", "Tests"),
    ]


def test_the_need_for_work_follows_the_kind_unless_it_is_given():
    elements = [{"id": "a"}, {"id": "b", "kind": "risk"}, {"id": "c", "kind": "risk", "needs_work": True}]
    assert [each.needs_work for each in read(elements=elements).plan.elements] == [True, False, True]


def test_a_manual_title_makes_a_manual_task():
    assert read({"title": "Manual: sign it off"}).plan.tasks[0].manual
    assert not read({"title": "Manual retries"}).plan.tasks[0].manual


def test_null_takes_the_default():
    assert read({"covers": None, "status": None}, elements=None, overview=None) == read()


def test_a_numeric_element_id_keeps_its_digits():
    text = content({"covers": ["X"]}).replace(b'"X"', b"2.10, 2.1, 7")
    assert read_plan("plan.json", text).plan.tasks[0].covers == ("2.10", "2.1", "7")


def test_unknown_fields_are_named():
    assert read({"dependencies": []}, overview={"team": "A"}, owner="B").notices == (
        "plan.json: left out 3 unknown fields: owner, overview.team and tasks[].dependencies.",
    )


REFUSALS = {
    "is empty": b" ",
    "line 1, column 14": b'{"format": 1,',
    "not a plan in Planner's JSON": b"[]",
    "'format' twice": b'{"format": 1, "format": 1}',
    "Upgrade Planner": content(format=2),
    'Set "format" to 1': content(format=True),
    "'1.2' is no task id": content({"id": 1.2}),
    "phase 2, which is not among the phases": content({"id": "P2.1.1"}),
    "sub-task of P1.1.1, which is not in the plan": content({"id": "P1.1.1.1"}),
    "tasks[0].title (in P1.1.1) is missing": content({"title": None}),
    "tasks[0].files (in P1.1.1) should be a list, not 'a.py'": content({"files": "a.py"}),
    "tasks[0].status (in P1.1.1) should be 'todo'": content({"status": "finished"}),
    "tasks[0] should be an object": content(tasks=["Refund"]),
    "tasks should be a list": content(tasks={"P1.1.1": {}}),
    "overview should be an object": content(overview=[{"a": 1}]),
    "elements[0].applies_to (in C) should be": content(elements=[{"id": "C", "applies_to": "P1.1"}]),
    "-1 is no phase number": content(phases=[{"number": -1}]),
    "'P2.1' is no id for a group of phase 1": content(phases=[{"number": 1, "groups": [{"id": "P2.1"}]}]),
    "half of a character": content({"title": "\ud83d"}),
    "line 1, column 78 holds a \\u escape that is the NUL character": content({"title": "a\0"}),
    "thousands of digits": b'{"format": ' + b"9" * 5000 + b"}",
    "more than 100 levels": b"[" * 101 + b"]" * 101,
    "PLANNER_MAX_NESTING": b"[" * 100_000,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_file_that_is_no_plan_gets_one_line_with_its_name_and_the_cause(cause):
    with pytest.raises(BadInput, match=r"\Aplan\.json.*\.\Z") as refusal:
        read_plan("plan.json", REFUSALS[cause])
    assert cause in str(refusal.value)


@pytest.mark.parametrize("limit", ["tasks", "file_bytes"])
def test_a_plan_past_a_limit_is_refused(limit):
    with pytest.raises(TooLarge, match=Limits.variable(limit)):
        read_plan("plan.json", content(tasks=LEAST["tasks"] * 2), Limits(**{limit: 1}))


def test_other_formats_are_refused_by_name():
    with pytest.raises(BadInput, match="Give one in: json"):
        read_plan("notes.txt", b"Some notes")
    with pytest.raises(BadInput, match="The formats are json, phases, "):
        export_plan(FULL, "xml")


def test_text_is_laid_out_as_the_standard_library_does_it():
    data = {"text": '\x01\b\t"\\/é返金😀', "empty": [[], {}], "values": (1, 0.5, True, None)}
    assert json_text.dump(data) == json.dumps(data, indent=2, ensure_ascii=False) + "\n"
