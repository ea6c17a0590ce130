"""Every format that can be read gives back all that it can hold, whatever the text."""

import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plans.domain.plan import Complexity, Group, Interface, Origin, Overview, Phase, Question, Status, Waiver
from plans.domain.review import Audit, Objection, Reviewer
from plans.exports import export_plan
from plans.imports import read_plan_files
from tests.builders import element, plan, task
from tests.exports.samples import AWKWARD, FULL

PIECES = [
    *AWKWARD,
    *"`\\*_[]()<>#&,;:|\"' \n\r\u2028\xa0",
    "``",
    "-->",
    "Manual: ",
    "none",
    "\U00107f7c",
    "1. ",
    "a",
]
characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.lists(st.sampled_from(PIECES) | characters, min_size=1, max_size=4).map("".join)
lists = st.lists(texts, max_size=2, unique=True)
IDS = ["P1.1.2", "P1.1.2.3", "P1.1.2.3.1", "P1.1.10", "P1.V.1", "P3.2.1"]
quick = settings(max_examples=20, deadline=None, derandomize=True, database=None)


@st.composite
def plans(draw):
    one, other, some = draw(texts), draw(texts), tuple(draw(lists))
    tasks = [
        task(
            id_,
            title := draw(texts),
            objective=other,
            after=draw(st.lists(st.sampled_from([*IDS, one]), max_size=2, unique=True)),
            **dict.fromkeys(["files", "acceptance", "edge_cases", "tests", "gates", "uses"], some),
            covers=[one],
            owner_type=one,
            source_id=draw(st.sampled_from([None, other])),
            status=draw(st.sampled_from(Status)),
            origin=draw(st.sampled_from(Origin)),
            complexity=draw(st.sampled_from(Complexity)),
            manual=title.strip().startswith("Manual:") or draw(st.booleans()),
        )
        for id_ in IDS
    ]
    groups = {1: ["P1.1", "P1.V"], 3: ["P3.2"]}
    return plan(
        *tasks,
        title=one,
        goal=other,
        branch=one,
        documents=some,
        overview=Overview(
            scope=some, non_goals=some, decisions=some, risks=some, stack=some, test_command=other
        ),
        questions=[Question(id=one, text=other, assumption=one, answer=other, elements=(one,))],
        objections=[
            Objection(id=one, raised_by=Reviewer.CONTRARIAN, audit=Audit.SIZE, text=other, tasks=(IDS[0],))
        ],
        interfaces=[
            Interface(name=one, definition=draw(texts), made_by=draw(st.sampled_from(["", one, IDS[1]]))),
            Interface(name=other, definition=f"class A:\n\n\t{draw(texts)}\n", made_by=IDS[-1], assumed=True),
        ],
        waivers=[Waiver(code="no-tests", subject=one, reason=other, by=one)],
        elements=[element(one, other, document=other, lines=(3, 4))],
        phases=[
            Phase(
                number=n,
                title=one,
                reason=other,
                exit_criteria=some,
                groups=tuple(Group(id=i, title=other) for i in ids),
            )
            for n, ids in groups.items()
        ],
    )


def round_trip(original, name):
    read = read_plan_files([(path, text.encode()) for path, text in export_plan(original, name).items()])
    assert read.format == name
    return read.plan


@pytest.mark.parametrize("name", ["json", "stages", "taskmaster"])
@quick
@given(plans())
def test_the_json_formats_hold_the_whole_plan(name, original):
    assert round_trip(original, name) == original


@quick
@given(plans())
def test_phases_holds_all_but_the_text_of_the_design(original):
    cited = tuple(replace(each, text="", needs_work=False) for each in original.elements)
    assert round_trip(original, "phases") == replace(original, elements=cited)


@quick
@given(plans())
def test_openspec_holds_the_tasks_with_their_phases_and_groups(original):
    back = round_trip(original, "openspec")
    assert (back.title, back.tasks) == (original.title, original.tasks)
    assert back.phases == tuple(replace(phase, reason="", exit_criteria=()) for phase in original.phases)


@quick
@given(plans())
def test_a_csv_cell_is_never_a_formula_and_loses_nothing(original):
    text = export_plan(original, "csv")["plan.csv"].encode().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert all(
        row["Title"] in {each.title, f"'{each.title}"} for row, each in zip(rows, original.tasks, strict=True)
    )
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("name", ["json", "phases", "stages", "taskmaster"])
def test_exporting_an_import_gives_the_same_bytes(name):
    assert export_plan(round_trip(FULL, name), name) == export_plan(FULL, name)
