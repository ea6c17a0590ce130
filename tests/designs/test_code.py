import json

import pytest
import yaml

from plans.designs.source import prepare
from plans.errors import BadInput
from tests.designs.saving import SAMPLES

API = yaml.safe_load((SAMPLES / "lockers.yaml").read_text()) | {"x-mark": "😀"}


@pytest.fixture
def work(upload):
    return lambda *file: [
        f"{element.kind}: {element.section[-1]}" for element in upload(*file).elements if element.needs_work
    ]


@pytest.mark.parametrize(
    "file", [("lockers.yaml",), ("a.json", json.dumps(API)), ("a.json", json.dumps(API, indent="\t"))]
)
def test_each_operation_and_schema_is_an_element(work, file):
    assert work(*file) == [
        "endpoint: GET /lockers/{id}",
        "endpoint: DELETE /lockers/{id}",
        "endpoint: POST /parcels",
        "component: Locker schema",
    ]


def test_an_operation_has_its_own_lines_and_references_are_not_followed(upload):
    design = upload("lockers.yaml")
    assert [element.lines for element in design.elements] == [(1, 4), (5, 14), (16, 19), (20, 23), (24, 29)]
    assert design.title == "Parcel lockers"
    assert "https://example.com/parcel.yaml" in design.notices[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("name: shop", "not an OpenAPI"), ("a: 1\nb: ]", "YAML at line 2"), ("a:\n\tb: 1", "with a tab")],
)
def test_other_yaml_is_refused_with_the_cause(upload, text, cause):
    with pytest.raises(BadInput, match=cause):
        upload("a.yaml", text)


def test_a_broken_escape_in_json_is_refused(upload):
    with pytest.raises(BadInput, match="not valid JSON at line 1"):
        upload("a.json", r'{"openapi": "\ud8zz"}')


def test_sql_is_cut_by_statement_with_one_table_element_for_each_table(work):
    assert work("lockers.sql") == [
        *[
            "table: lockers table",
            "component: lockers table",
            "table: parcels table",
            "table: residents table",
        ],
        *["component: touch function", "component: parcels table", "component: lockers table"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "CREATE TABLE [dbo].[a] (id int)\nGO\nCREATE TABLE b (id int)\nGO",
        "DROP TABLE IF EXISTS `a`;\nCREATE TABLE `a` (n text COMMENT 'it\\'s') ENGINE=InnoDB; CREATE TABLE b (n int)",
        "CREATE TABLE a (id int)\ncreate table b (id int);\nALTER TABLE b OWNER TO shop;",
    ],
)
def test_dialects_are_read(work, text):
    assert work("a.sql", text) == ["table: a table", "table: b table"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.ts",
            'import a from "a"\n/* { */\nexport interface Order {\nid: "}"\n}\n@Entity()\nclass Refund {}',
            ["component: Order interface", "table: Refund table"],
        ),
        (
            "a.prisma",
            "datasource db {\n}\nmodel Order {\n  id Int @id\n}\nenum State {\n  PAID\n}",
            ["config: db datasource", "table: Order model", "component: State enum"],
        ),
        (
            "a.graphql",
            '"""\ntype Old\n"""\ntype Order { id: ID }\n# It\'s all\ntype Query { order: Order }',
            ["component: Order type", "endpoint: Query type"],
        ),
        (
            "a.proto",
            'syntax = "proto3";\nmessage Order {\n  message Line {}\n}\nservice Shop {}',
            ["component: Order message", "endpoint: Shop service"],
        ),
        ("a.py", "import a\n\nclass Order(models.Model):\n    a = 1\n\n    b = 2", ["table: Order table"]),
    ],
)
def test_a_schema_file_is_cut_by_declaration(work, name, text, expected):
    assert work(name, text) == expected


def test_code_is_kept_as_written_and_shown_as_code(upload):
    (document,) = upload("lockers.sql").documents
    assert document.text == (SAMPLES / "lockers.sql").read_text()
    assert len(prepare(document).fenced) == len(document.text.split("\n"))
