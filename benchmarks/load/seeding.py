"""Fills PostgreSQL quickly: one project is made through the API, and SQL copies its rows."""

import psycopg
from psycopg import sql

from benchmarks.sites import Site
from benchmarks.validate import generated_plan
from plans.exports import export_plan

TASKS_IN_A_PROJECT = 200
_STRIDE = 100_000
"""How far apart the ids of two copies lie."""
_COPIED = "chain project phase group element task dependency wait link taskfile revision assessment problem"
_TABLES = [f"plans_{name}" for name in _COPIED.split()]
# A copy has a name of its own, and a history that starts empty.
_DIFFERENT = {
    ("plans_project", "slug"): "'load-' || n",
    ("plans_project", "name"): "'Load ' || n",
    ("plans_chain", "length"): "0",
    ("plans_chain", "head"): "''",
}
_COLUMNS = """
    SELECT attname, attname = 'id' OR EXISTS (
        SELECT FROM pg_constraint
        WHERE conrelid = attrelid AND conkey = ARRAY[attnum] AND confrelid::regclass::text = ANY(%s)
    )
    FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
"""


def seed(site: Site, projects: int) -> list[str]:
    """Returns the projects' slugs."""
    plan = export_plan(generated_plan(TASKS_IN_A_PROJECT - 2), "json")[
        "plan.json"
    ]  # It adds a T and a V task.
    with site.api() as api:
        api.post("/projects", json={"name": "Load 0"}).raise_for_status()
        api.post("/projects/load-0/plan/import", files={"file": ("plan.json", plan)}).raise_for_status()
        api.post("/projects/load-0/plan/approve").raise_for_status()
    with psycopg.connect(site.environment["DATABASE_URL"]) as database:
        database.execute("SET session_replication_role = replica")  # Checking each foreign key takes minutes.
        for table in _TABLES:
            _copy_rows(database, table, projects - 1)
        database.commit()
        database.autocommit = True
        database.execute("VACUUM ANALYZE")
        return [slug for (slug,) in database.execute("SELECT slug FROM plans_project")]


def count_tasks(site: Site) -> int:
    with psycopg.connect(site.environment["DATABASE_URL"]) as database:
        [(tasks,)] = database.execute("SELECT count(*) FROM plans_task")
    return int(tasks)


def _copy_rows(database: psycopg.Connection, table: str, copies: int) -> None:
    values = {
        column: _DIFFERENT.get((table, column), f'"{column}" + n * {_STRIDE}' if is_id else f'"{column}"')
        for column, is_id in database.execute(_COLUMNS, [_TABLES, table])
    }
    only = "WHERE id IN (SELECT chain_id FROM plans_project)" if table == "plans_chain" else ""
    statement = sql.SQL("INSERT INTO {0} ({1}) SELECT {2} FROM generate_series(1, %s) n, {0} {3} ORDER BY n")
    columns = sql.SQL(", ").join(map(sql.Identifier, values))
    database.execute(
        statement.format(sql.Identifier(table), columns, sql.SQL(", ".join(values.values())), sql.SQL(only)),
        [copies],
    )
    database.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, (copies + 1) * _STRIDE])
