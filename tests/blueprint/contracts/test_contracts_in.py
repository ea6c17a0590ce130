import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plans.blueprint.contracts import contracts_in
from plans.blueprint.contracts.sql import read_schema
from plans.blueprint.schema_diff import schema_changes
from plans.designs import load_paths, read_design
from plans.domain.contracts import Column
from plans.domain.design import Document
from tests.blueprint.contracts.samples import OPENAPI, PRISMA, SWAGGER


def read(text, name="design.md"):
    return contracts_in(read_design([Document(name=name, text=text)]))


def routes(text):
    return [endpoint.name for endpoint in read(f"# Shop\n\n## API\n\n{text}\n").endpoints]


def columns(table):
    return {column.name: column.type for column in table.columns}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The shop SHALL provide GET /orders/:id.", ["GET /orders/{id}"]),
        ("### `DELETE /orders/<int:pk>/`\n\nRemoves it.", ["DELETE /orders/{pk}/"]),
        ("- **PUT** `/a/[id]/b/[id]`: saves", ["PUT /a/{id}/b/{id2}"]),
        ("`GET/POST /carts`", ["GET /carts", "POST /carts"]),
        ("クライアントはPOST /api/cartsを呼ぶ。", ["POST /api/carts"]),
        ("| Path | Method |\n|---|---|\n| `/a` | get |", ["GET /a"]),
        ("```http\nGET /orders/42 HTTP/1.1\n```\n\n`GET /orders/{id}` shows one.", ["GET /orders/{id}"]),
        ("- `GET /v1/a`\n- `GET /{shop}/a`", ["GET /v1/a", "GET /{shop}/a"]),
        ("It calls POST https://pay.example.com/v1/charges.", []),
        ("It calls the bank's `POST /v1/charges`.", []),
        ("There is no `DELETE /orders`, and GET / POST are verbs.", []),
        ("Text.\n\n<!--\nGET /old\n-->", []),
        ("Text.\n\n## Non-goals\n\n- `GET /reports`", []),
        ("Text.\n\n## Third-party APIs\n\n- `GET /v2/rates`", []),
        ("```mermaid\nsequenceDiagram\n  Shop->>Bank: POST /charges\n```", []),
    ],
)
def test_routes_are_the_designs_own_and_no_others(text, expected):
    assert routes(text) == expected


def test_an_endpoint_that_is_stated_twice_cites_both_places_and_keeps_the_details():
    design = (
        "# Shop\n\n- **FR-1**: The shop offers `POST /carts/:cart?dry=1`.\n\n## API\n\n"
        "| Method | Endpoint | Request | Response | Errors |\n|-|-|-|-|-|\n"
        "| POST | /carts/{id} | NewCart | Cart | 400, 409 |\n"
    )
    [endpoint] = read(design).endpoints
    assert [str(source) for source in endpoint.sources] == ["design.md:9", "design.md:3"]
    assert endpoint.sources[1].element == "FR-1"
    assert (endpoint.request.description, endpoint.parameters[0].name) == ("NewCart", "dry")
    assert [(each.status, each.description) for each in endpoint.responses] == [
        ("", "Cart"),
        ("400", ""),
        ("409", ""),
    ]


def test_prisma_and_sql_for_one_table_are_merged_and_sql_gives_the_types():
    sql = "CREATE TABLE cart_lines (id uuid PRIMARY KEY, cart_id varchar(30));\nALTER TABLE carts ADD note text;"
    carts, lines = sorted(
        read(f"# Shop\n\n```prisma\n{PRISMA}```\n\n```sql\n{sql}\n```\n").tables, key=lambda t: len(t.name)
    )
    assert (carts.name, carts.partial, columns(carts)) == (
        "carts",
        True,
        {"note": "TEXT", "state": '"State"'},
    )
    assert carts.column("state") == Column(
        name="state", type='"State"', nullable=False, default="'OPEN'", values=("OPEN", "paid")
    )
    assert columns(lines) == {"id": "UUID", "cart_id": "VARCHAR(30)", "label": "VARCHAR(40)", "size": ""}
    assert [(c.rule, c.columns, c.target) for c in lines.constraints] == [
        ("primary key", ("id",), ""),
        ("foreign key", ("cart_id",), "carts"),
        ("index", ("cart_id", "label"), ""),
    ]
    assert [source.lines for source in lines.sources] == [(27, 27), (14, 23)]


def test_a_list_of_columns_is_a_table_and_an_unknown_type_stays_open():
    [table] = read(
        "# Shop\n\n### `coupons` table\n\n| Field | Type | Notes |\n|-|-|-|\n"
        "| id | uuid | PK |\n| code | varchar(12) | NOT NULL, UNIQUE |\n"
        "| worth | Amount | |\n| cart | int | FK → carts.id |\n"
    ).tables
    assert (table.name, columns(table)) == (
        "coupons",
        {"id": "UUID", "code": "VARCHAR(12)", "worth": "", "cart": "INT"},
    )
    assert [column.nullable for column in table.columns] == [False, False, True, True]
    assert [each.rule for each in table.constraints] == ["primary key", "unique", "foreign key"]


@pytest.mark.parametrize(
    "text",
    [
        "## Data model\n\n```typescript\ninterface Cart { id: string }\n```",
        "## Request\n\n| Field | Type |\n|-|-|\n| id | string |",
        "## Out of scope\n\n```sql\nCREATE TABLE audit (id int);\n```",
        "## Screens\n\nCreate table rows for each order.",
    ],
)
def test_types_requests_and_what_is_out_of_scope_are_no_tables(text):
    found = read(f"# Shop\n\n{text}\n")
    assert (found.tables, found.unread) == ((), ())


@pytest.mark.parametrize(
    "undo", ["-- Rollback\nDROP TABLE t;", "```\n\n## Rollback\n\n```sql\nALTER TABLE t DROP n;"]
)
def test_a_designs_own_rollback_does_not_undo_its_tables(undo):
    [table] = read(
        f"# Shop\n\n```sql\nCREATE TABLE t (createdAt date, n int,\n  ...\n);\n{undo}\n```\n"
    ).tables
    assert columns(table) == {"createdAt": "DATE", "n": "INT"}


def test_mysql_in_a_design_is_spelled_as_postgresql():
    [table] = read(
        "CREATE TABLE `t` (id int(11) AUTO_INCREMENT, at datetime, k enum('a')) ENGINE=InnoDB;", "s.sql"
    ).tables
    assert columns(table) == {"id": "INT", "at": "TIMESTAMP", "k": "TEXT"}


@pytest.mark.parametrize("text", [OPENAPI, SWAGGER])
def test_openapi_keeps_parameters_bodies_and_schemas(text):
    found = read(text, "api.yaml")
    [endpoint] = found.endpoints
    assert (endpoint.name, endpoint.sources[0].lines[0]) == ("PUT /carts/{id}", 6)
    assert json.loads(endpoint.parameters[0].schema) == {"type": "integer"}
    assert json.loads(endpoint.request.schema) == {"$ref": "#/components/schemas/Cart"}
    assert json.loads(found.schemas[0].schema)["properties"]["note"]["type"] == ["string", "null"]
    assert not found.tables


def test_sql_that_cannot_be_read_is_named_with_its_line_and_the_rest_is_kept():
    schema = read_schema(
        "s.sql",
        "SET x = 1;\nCREATE TABLE t (a int, b int ?? 3);\nCREATE VIEW v AS SELECT 1;\nCRATE TABLE u (a int);",
    )
    assert columns(schema.tables[0]) == {"a": "INT"}
    assert [str(each) for each in schema.unread] == [
        "s.sql:2: CREATE TABLE t (… b int ?? 3",
        "s.sql:3: CREATE VIEW v AS SELECT 1",
        "s.sql:4: CRATE TABLE u (a int)",
    ]


WORDS = "CREATE TABLE t|ALTER TABLE t|(|)|,|;|a|b|int|ADD|DROP|RENAME|TO|PRIMARY KEY|REFERENCES t|CHECK|DEFAULT|'|--|\n"


@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=14))
def test_no_sql_crashes_the_reader_or_differs_from_itself(words):
    tables = read_schema("s.sql", "CREATE TABLE t (a int); " + " ".join(words)).tables
    assert not schema_changes(tables, tables).changes


def test_the_sample_states_four_endpoints_and_two_tables():
    found = contracts_in(read_design(load_paths([Path(__file__).parents[3] / "examples/refunds"])[0]))
    assert (len(found.endpoints), [table.name for table in found.tables]) == (4, ["refund", "refund_line"])


def test_the_corpus_gives_what_it_states_and_no_more(corpus):
    designs = json.loads((corpus / "EXPECTED.json").read_text())["designs"]
    found = [
        contracts_in(read_design(load_paths([corpus / at / name for name in each["input_files"]])[0]))
        for at, each in designs.items()
    ]
    shapes = [({e.name for e in each.endpoints}, sorted(t.name for t in each.tables)) for each in found]
    assert ({"POST /api/inquiries", "GET /health", "GET /metrics"}, []) in shapes
    assert (6, ["two_factor_codes", "users"]) in [(len(endpoints), tables) for endpoints, tables in shapes]
    assert not [each.unread for each in found if each.unread]


def changes_between(*scripts):
    return schema_changes(*(read(f"# Shop\n\n```sql\n{sql}\n```\n").tables for sql in scripts)).changes


@pytest.mark.parametrize(
    ("old", "new", "risk"),
    [
        ("mediumtext", "tinytext", "HIGH"),
        ("int unsigned", "int", "HIGH"),
        ("varchar(50) CHARACTER SET utf8mb4", "varchar(50) CHARACTER SET latin1", "HIGH"),
        ("tinytext", "longtext", "LOW"),
    ],
)
def test_a_design_for_mysql_is_rated_by_its_own_types(old, new, risk):
    [change] = changes_between(*(f"CREATE TABLE orders (note {kind}) ENGINE=InnoDB;" for kind in (old, new)))
    assert (change.risk, "--dialect mysql" in change.no_sql) == (risk, True)


def test_dropping_a_table_that_the_design_never_made_is_reported_once():
    own = "CREATE TABLE orders (id int);"
    [change] = changes_between(own, f"{own}\nDROP TABLE invoices;")
    assert (change.table, change.change, change.risk) == ("invoices", "drop_table", "HIGH")
    assert changes_between(*[f"{own}\nDROP TABLE invoices;"] * 2) == ()
    assert changes_between(own, f"DROP TABLE IF EXISTS orders;\n{own}") == ()
