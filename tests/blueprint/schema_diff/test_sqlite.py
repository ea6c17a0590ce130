"""SQLite's migrations, run on tables with rows by the real shell and by Python's driver."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from plans.blueprint.contracts.sql import read_schema
from plans.blueprint.schema_diff import schema_changes
from tests.cli.command_line import planner

OLD = """
CREATE TABLE team (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT COLLATE NOCASE NOT NULL) STRICT;
CREATE TABLE [member] (
  id INT PRIMARY KEY, -- not the rowid
  team_id integer REFERENCES team (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
  "e-mail" VARCHAR(40) COLLATE NOCASE,
  nick text NOT NULL ON CONFLICT IGNORE DEFAULT 'it''s; me',
  photo BLOB,
  anything,
  big UNSIGNED BIG INT DEFAULT -1 CHECK (big <> 13),
  joined DATETIME DEFAULT (datetime('2020-01-01', '+1 day')),
  shout TEXT AS (upper(nick)),
  UNIQUE (nick COLLATE NOCASE, big DESC) ON CONFLICT REPLACE
);
CREATE TABLE tag (word TEXT, lang TEXT NOT NULL, icon BLOB, PRIMARY KEY (word)) WITHOUT ROWID, STRICT;
CREATE TABLE log (what TEXT, extra TEXT);
CREATE INDEX by_mail ON member (lower("e-mail")) WHERE big > 0;
CREATE VIEW roster AS SELECT nick, name FROM member JOIN team ON team.id = team_id;
CREATE VIEW nicks AS SELECT nick FROM roster;
CREATE TRIGGER renaming INSTEAD OF UPDATE ON roster BEGIN UPDATE member SET nick = new.nick; END;
CREATE TRIGGER joining AFTER INSERT ON member
BEGIN
\tINSERT INTO log (what) VALUES (CASE WHEN new.big THEN 'big;' ELSE 'small' END); -- for the audit
END;
CREATE TRIGGER leaving AFTER DELETE ON team BEGIN INSERT INTO log (what) VALUES (old.name); END;
"""
ROWS = """
INSERT INTO team (name) VALUES ('Red'), ('RED'), ('Gone');
DELETE FROM team WHERE id = 3;
INSERT INTO member (rowid, id, team_id, "e-mail", nick, photo, anything, big)
VALUES (10, 1, 1, 'a@x', 'al', '007', '08', 1), (20, 2, 1, 'A@X', 'bo', x'00', 9, 2),
  (30, NULL, 2, NULL, 'cy', 1, 1, 3);
INSERT INTO tag VALUES ('a', 'en', NULL), ('b', 'en', NULL);
"""
KEPT = [
    "SELECT rowid, id, team_id, nick, photo, anything, joined, shout FROM member ORDER BY 1",
    "SELECT id FROM team WHERE name = 'red'",
    "SELECT count(*) FROM member WHERE \"e-mail\" = 'a@X'",
    "SELECT seq FROM sqlite_sequence WHERE name = 'team'",
    "SELECT word FROM tag ORDER BY 1",
    "SELECT what FROM log",
    "SELECT * FROM nicks ORDER BY 1",
]
SHAPE = [
    'SELECT t.name, wr, "strict", c.name, upper(c.type), "notnull", dflt_value, pk, hidden '
    "FROM pragma_table_list t, pragma_table_xinfo(t.name) c WHERE t.schema = 'main'",
    'SELECT t.name, i."unique", partial, c.name, "desc", coll FROM sqlite_master t, pragma_index_list(t.name) i, '
    "pragma_index_xinfo(i.name) c WHERE c.key",
    'SELECT t.name, "table", "from", on_delete FROM sqlite_master t, pragma_foreign_key_list(t.name)',
    "SELECT sql FROM sqlite_master WHERE type IN ('view', 'trigger')",
    *(
        f"SELECT name, '{word}' FROM sqlite_master WHERE sql LIKE '%{word}%'"
        for word in [
            "DEFERRED",
            "CONFLICT IGNORE",
            "CONFLICT REPLACE",
            "big <> 13",
            "AUTOINCREMENT",
            "WHERE big > 0",
        ]
    ),
]


def edited(*pairs):
    text = OLD
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


CHANGES = {
    "longer text": edited(("VARCHAR(40)", "VARCHAR(80)")),
    "a referenced table": edited(("NOT NULL) STRICT", "NOT NULL, size INT NOT NULL DEFAULT 0) STRICT")),
    "a required blob in a strict table": edited(("icon BLOB", "icon BLOB NOT NULL")),
    "another primary key without a rowid": edited(("KEY (word)", "KEY (word, lang)")),
    "a new numbered key": edited(("extra TEXT", "extra TEXT, id INTEGER PRIMARY KEY AUTOINCREMENT")),
    "a new required key": edited(("extra TEXT", "extra TEXT, id INTEGER NOT NULL, PRIMARY KEY (id)")),
    "a table that triggers write to": edited(("what TEXT", "what TEXT NOT NULL")),
    "a dropped column": edited((", extra TEXT", "")),
    "a dropped required column": edited((" lang TEXT NOT NULL,", "")),
    "strictness": edited(("extra TEXT)", "extra TEXT) STRICT")),
    "a collation": edited(
        ("lang TEXT", "lang TEXT COLLATE RTRIM"), ("KEY (word)", "KEY (word), UNIQUE (word, lang)")
    ),
    "a view under others": edited(("SELECT nick, name", "SELECT nick, name, big")),
    "a trigger": edited(("(old.name)", "(old.id)")),
    "a new table with a trigger": OLD
    + "CREATE TABLE n (a BLOB) STRICT; CREATE TRIGGER nt AFTER INSERT ON n BEGIN SELECT 1; END;",
    "a series of migrations": OLD
    + "ALTER TABLE log ADD COLUMN at DATETIME COLLATE NOCASE DEFAULT 0; DROP TRIGGER leaving; DROP INDEX by_mail;",
}
IMPOSSIBLE = {
    "unique": edited(("VARCHAR(40)", "VARCHAR(40) UNIQUE")),
    "unique that would replace": edited(("VARCHAR(40)", "VARCHAR(40) UNIQUE ON CONFLICT REPLACE")),
    "unique that would roll back": edited(("VARCHAR(40)", "VARCHAR(40) UNIQUE ON CONFLICT ROLLBACK")),
    "unique on a referenced table": edited(("NOT NULL) STRICT", "NOT NULL UNIQUE) STRICT")),
    "unique index": OLD + "CREATE UNIQUE INDEX one ON tag (lang);",
    "check": edited(("photo BLOB", "photo BLOB CHECK (length(photo) > 9)")),
    "foreign key": edited(("lang TEXT", "lang TEXT REFERENCES tag (word)")),
    "a column that a view reads": edited((", name TEXT COLLATE NOCASE NOT NULL", "")),
}


def by_shell(path, sql):
    if not shutil.which("sqlite3"):
        pytest.skip("The sqlite3 shell is not installed.")
    script = f"PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON;\n{sql}\n"
    return subprocess.run(["sqlite3", path], input=script, capture_output=True, text=True).stderr


def by_driver(path, sql):
    with closing(sqlite3.connect(path)) as database:
        try:
            database.executescript(f"PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON;\n{sql}")
        except sqlite3.Error as error:
            return str(error)
    return ""


def answers(path, queries):
    with closing(sqlite3.connect(path)) as database:
        return [sorted(database.execute(query), key=repr) for query in queries]


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def report(old, new):
    return schema_changes(*(read_schema("s.sql", each, "sqlite").tables for each in (old, new)), "sqlite")


@pytest.fixture(params=[by_shell, by_driver])
def run(request):
    return request.param


@pytest.fixture
def database(tmp_path):
    assert not by_driver(tmp_path / "db", OLD + ROWS)
    return tmp_path / "db"


@pytest.mark.parametrize("new", CHANGES.values(), ids=CHANGES)
def test_a_change_and_its_rollback_keep_all_else(run, database, tmp_path, new):
    assert not by_driver(tmp_path / "wanted", new)
    found, shape, rows = report(OLD, new), answers(database, SHAPE), answers(database, KEPT)
    wanted = answers(tmp_path / "wanted", SHAPE)
    assert wanted != shape
    whole = [found.forward_sql], [found.rollback_sql]
    singly = [c.forward_sql for c in found.changes], [c.rollback_sql for c in reversed(found.changes)]
    for forward, rollback in (whole, singly):
        assert not any(run(database, each) for each in forward)
        assert (answers(database, SHAPE), answers(database, KEPT)) == (wanted, rows)
        assert not any(run(database, each) for each in rollback)
        assert (answers(database, SHAPE), answers(database, KEPT)) == (shape, rows)


@pytest.mark.parametrize("new", IMPOSSIBLE.values(), ids=IMPOSSIBLE)
def test_a_change_that_fails_leaves_everything_as_it_was(run, database, new):
    before, [change] = dump(database), report(OLD, new).changes
    among_others = report(OLD, new.replace(", extra TEXT", "") + "CREATE TABLE later (a);")
    for script in (change.forward_sql, among_others.forward_sql):
        assert run(database, script)
        assert dump(database) == before


def test_a_rollback_that_fails_leaves_everything_as_it_was(run, database):
    found, before = report(IMPOSSIBLE["unique"] + "CREATE TABLE gone (a);", OLD), dump(database)
    assert "UNIQUE constraint failed" in run(database, found.rollback_sql)
    assert dump(database) == before


def test_a_failed_script_leaves_no_transaction_for_a_later_commit(database):
    before, script = dump(database), report(OLD, IMPOSSIBLE["unique"]).forward_sql
    assert "no transaction is active" in by_shell(database, f"{script}\nCOMMIT;")
    assert dump(database) == before


def test_a_full_disk_loses_nothing(run, database):
    by_driver(database, "UPDATE member SET photo = zeroblob(200000);")
    before, [[(pages,)]] = dump(database), answers(database, ["PRAGMA page_count"])
    script = report(OLD, CHANGES["longer text"]).forward_sql
    assert "full" in run(database, f"PRAGMA max_page_count = {pages + 20};\n{script}")
    assert dump(database) == before


@pytest.mark.parametrize(
    "unknown",
    [
        "ALTER TABLE member ADD secret",
        "CREATE INDEX mine ON member (nick)",
        "CREATE TRIGGER mine AFTER DELETE ON member BEGIN SELECT 1; END",
    ],
)
def test_a_copy_stops_at_what_the_file_does_not_show(run, database, unknown):
    by_driver(database, unknown)
    before = dump(database)
    assert "that the schema file lacks" in run(database, report(OLD, CHANGES["longer text"]).forward_sql)
    assert dump(database) == before


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("ALTER TABLE t ADD a int;", "does not give its CREATE TABLE"),
        ("CREATE TABLE t (id INTEGER PRIMARY KEY DESC, a int);", "was not read"),
        ("CREATE TABLE t (b, c AS (b + 1), a int); ALTER TABLE t RENAME COLUMN b TO d;", "renaming b"),
    ],
)
def test_a_table_that_is_not_wholly_known_is_not_copied(old, reason):
    found = report(old, old.replace("a int", "a int NOT NULL") + "CREATE TABLE other (a);")
    assert reason in found.changes[0].no_sql
    assert found.forward_sql == f"-- No SQL is given. {found.changes[0].no_sql}"


@pytest.mark.parametrize("command", [".schema", ".schema --indent", ".dump"])
def test_what_the_shell_writes_is_read_and_the_printed_script_runs(database, tmp_path, command):
    assert not by_shell(database, "CREATE VIRTUAL TABLE words USING fts5(w); ANALYZE;")
    old = subprocess.run(["sqlite3", database, command], capture_output=True, text=True).stdout
    assert not report(OLD, old).changes
    (tmp_path / "old.sql").write_text(old)
    (tmp_path / "new.sql").write_text(old.replace("VARCHAR(40)", "VARCHAR(80)"))
    printed = planner("schema-diff", tmp_path / "old.sql", tmp_path / "new.sql", "--dialect", "sqlite").out
    rows = answers(database, KEPT)
    assert not by_shell(database, printed[printed.index("-- Forward") : printed.index("-- Rollback")])
    assert answers(database, KEPT) == rows
    assert "VARCHAR(80)" in "".join(dump(database))
