"""MySQL's migrations, run on tables with rows by a real MariaDB."""

import getpass
import os
import re
import shutil
import subprocess
import tempfile
import time

import pytest

from plans.blueprint.contracts.sql import read_schema
from plans.blueprint.schema_diff import schema_changes

OLD = r"""
CREATE TABLE team (
  id int unsigned NOT NULL AUTO_INCREMENT COMMENT 'The key',
  code varchar(8) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  PRIMARY KEY (id),
  UNIQUE KEY code (code)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COMMENT='Teams';
CREATE TABLE `member` (
  id int NOT NULL PRIMARY KEY, # by hand
  team_id int unsigned,
  team_code varchar(8) CHARACTER SET ascii COLLATE ascii_bin,
  name varchar(40) CHARACTER SET latin1 COLLATE latin1_bin DEFAULT 'x' COMMENT 'It\'s NOT NULL, (or) not; really',
  bio text,
  secret varchar(10) INVISIBLE,
  level int(3) unsigned zerofill DEFAULT 1 CHECK (level < 99),
  mood enum('Calm','cross') NOT NULL DEFAULT 'Calm',
  flags bit(2) DEFAULT b'01',
  seen timestamp NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  shout varchar(50) COLLATE utf8mb4_bin AS (upper(name)) STORED COMMENT 'Loud',
  size int AS (length(bio)) VIRTUAL,
  KEY by_name (name(10), level DESC) COMMENT 'Prefix',
  FULLTEXT KEY words (bio),
  CONSTRAINT in_team FOREIGN KEY (team_id) REFERENCES team (id) ON DELETE CASCADE,
  FOREIGN KEY (team_code) REFERENCES team (code)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE log (what varchar(20), n int NOT NULL) DEFAULT CHARSET=latin1;
CREATE TABLE spare (id bigint AUTO_INCREMENT, a char(2) BINARY, KEY (id)) CHARSET=latin1
PARTITION BY HASH (id) PARTITIONS 2;
"""
ROWS = """
INSERT INTO team (code) VALUES ('a'), ('A'), ('z');
DELETE FROM team WHERE id = 3;
INSERT INTO member (id, team_id, team_code, name, bio, secret, seen)
VALUES (1, 1, 'a', 'Al', NULL, 's', '2020-01-01'), (2, 2, 'A', 'AL', 'Hi', 't', '2020-01-02');
INSERT INTO log VALUES ('zero', 0), ('five', 5);
CREATE TRIGGER joining AFTER INSERT ON member FOR EACH ROW INSERT INTO log (what, n) VALUES (new.name, new.id);
CREATE VIEW names AS SELECT name FROM member;
"""
KEPT = """
SELECT id, team_id, team_code, name, secret, mood, unix_timestamp(seen) DIV 1, shout FROM member ORDER BY id;
SELECT id, code FROM team ORDER BY id; SELECT what, n FROM log ORDER BY n; SELECT * FROM names ORDER BY 1;
SELECT auto_increment FROM information_schema.tables WHERE table_schema = database() AND table_name = 'team';
SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = database();
"""


def edited(*pairs):
    text = OLD
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


CHANGES = {
    "longer text": edited(("varchar(40)", "varchar(45)")),
    "an invisible column": edited(("varchar(10)", "varchar(20)")),
    "a column with a check": edited(("int(3)", "bigint(3)")),
    "a stamped column": edited(("seen timestamp", "seen datetime")),
    "a stored column": edited(("varchar(50)", "varchar(60)")),
    "a virtual column": edited(("size int", "size bigint")),
    "virtual to stored": edited(("VIRTUAL", "STORED")),
    "an enumeration": edited(("'cross'", "'cross','odd'")),
    "a comment": edited(("'Loud'", "'Louder'"), ("'Teams'", "'Sides'"), ("latin1;", "latin1 COMMENT 'New';")),
    "a collation": edited(("latin1_bin", "latin1_general_cs")),
    "a required column beside a stamp": edited(("bio text", "bio text NOT NULL, age int NOT NULL")),
    "a referenced key": edited(("id int unsigned", "id bigint unsigned")),
    "a referenced text": edited(("varchar(8)", "varchar(300)")),
    "a new numbered key": edited(
        ("n int NOT NULL", "n int NOT NULL, id int NOT NULL AUTO_INCREMENT PRIMARY KEY")
    ),
    "a new serial": edited(("n int NOT NULL", "n int NOT NULL, id SERIAL")),
    "numbering over a zero": edited(("n int NOT NULL", "n int NOT NULL AUTO_INCREMENT PRIMARY KEY")),
    "a numbered key in place of another": edited(
        ("NOT NULL PRIMARY KEY,", "NOT NULL, pk int AUTO_INCREMENT KEY,")
    ),
    "another key under a numbered column": edited(("PRIMARY KEY (id)", "PRIMARY KEY (id, code)")),
    "a prefix index": edited(("  FULLTEXT", "  KEY by_bio (bio(20)),\n  FULLTEXT")),
    "a unique prefix": OLD + "CREATE UNIQUE INDEX one ON member (bio(20));",
    "a longer prefix": edited(("name(10)", "name(20)")),
    "no full-text index": edited(("  FULLTEXT KEY words (bio),\n", "")),
    "a new foreign key": OLD
    + "ALTER TABLE log ADD t int unsigned, ADD FOREIGN KEY (t) REFERENCES team (id);",
    "an index under a foreign key": OLD + "CREATE INDEX wide ON member (team_id, level);",
    "a dropped table": OLD + "DROP TABLE spare;",
    "a series of migrations": OLD
    + "ALTER TABLE member MODIFY secret varchar(30) COMMENT 'Shown' AFTER id, DROP FOREIGN KEY in_team, "
    "ALTER level SET DEFAULT 2, DROP INDEX by_name, DROP COLUMN flags;",
}


def report(old, new):
    schemas = [read_schema("s.sql", each, "mysql") for each in (old, new)]
    return schema_changes(*(each.tables for each in schemas), "mysql")


class Server:
    def __init__(self, socket):
        self.flags = ["--no-defaults", f"--socket={socket}", "--user=root"]

    def run(self, sql, database="live"):
        command = ["mariadb", *self.flags, "--skip-column-names", "--raw", database]
        done = subprocess.run(command, input=sql, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout

    def make(self, database, sql):
        self.run(
            f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database}; USE {database}; {sql}", "mysql"
        )

    def dump(self, *flags):
        return subprocess.run(
            ["mariadb-dump", *self.flags, *flags], capture_output=True, text=True, check=True
        ).stdout

    def shape(self, database="live"):
        """Each table's definition, whatever the order of its lines."""
        tables = [
            line.split()[0] for line in self.run("SHOW FULL TABLES", database).splitlines() if "BASE" in line
        ]
        shown = self.run("".join(f"SHOW CREATE TABLE {name};" for name in tables), database)
        parts = re.sub(r" AUTO_INCREMENT=\d+|,$", "", shown, flags=re.MULTILINE).split("CREATE TABLE")
        return [sorted(part.splitlines()) for part in parts]


@pytest.fixture(scope="module")
def server():
    path = f"{os.environ['PATH']}:/usr/sbin"
    if not (program := shutil.which("mariadbd", path=path)):
        pytest.skip("MariaDB is not installed.")
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            "--no-defaults",
            f"--datadir={folder}/data",
            f"--user={getpass.getuser()}",
            "--innodb-log-file-size=8M",
        ]
        subprocess.run(
            ["mariadb-install-db", *flags, "--auth-root-authentication-method=normal"],
            check=True,
            capture_output=True,
        )
        flags += ["--skip-networking", f"--socket={folder}/socket", "--innodb-flush-log-at-trx-commit=0"]
        with subprocess.Popen([program, *flags], stderr=subprocess.DEVNULL) as process:
            try:
                made = Server(f"{folder}/socket")
                while subprocess.run(["mariadb-admin", *made.flags, "ping"], capture_output=True).returncode:
                    assert process.poll() is None
                    time.sleep(0.1)
                yield made
            finally:
                process.kill()


@pytest.mark.peer
@pytest.mark.parametrize("as_dumped", [False, True], ids=["typed", "dumped"])
@pytest.mark.parametrize("new", CHANGES.values(), ids=CHANGES)
def test_a_change_and_its_rollback_keep_all_else(server, new, as_dumped):
    server.make("wanted", new)
    server.make("live", OLD + ROWS)
    found = report(*((server.dump("live"), server.dump("--no-data", "wanted")) if as_dumped else (OLD, new)))
    shape, rows = server.shape(), server.run(KEPT)
    server.run(found.forward_sql)
    assert server.shape() == server.shape("wanted") != shape
    assert server.run(KEPT) == rows
    server.run(found.rollback_sql)
    assert (server.shape(), server.run(KEPT)) == (shape, rows)


@pytest.mark.peer
def test_a_dump_makes_its_tables_again(server):
    server.make("live", OLD)
    found, shape = report(server.dump("live"), ""), server.shape()
    server.run(found.forward_sql + found.rollback_sql)
    assert server.shape() == shape


def test_clauses_that_only_mysql_8_has_are_carried_along():
    column = (
        "`a` varchar(9) COLLATE utf8mb4_0900_ai_ci DEFAULT (_utf8mb4'x') /*!80023 INVISIBLE */ COMMENT 'c'"
    )
    tail = "ENGINE=InnoDB\n/*!50100 PARTITION BY KEY (a)\nPARTITIONS 2 */"
    old = f"CREATE TABLE `t` (\n  {column}\n) {tail};"
    wider = column.replace("varchar(9)", "VARCHAR(20)")
    assert report(old, old.replace("(9)", "(20)")).forward_sql == f"ALTER TABLE `t` MODIFY COLUMN {wider};"
    assert "PARTITION BY KEY (a)" in report(old, "").rollback_sql


def test_phpmyadmins_dump_is_the_table_that_it_was_made_from():
    dumped = """
    CREATE TABLE `t` (`id` int(11) NOT NULL, `ok` tinyint(1) DEFAULT NULL) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
    ALTER TABLE `t` ADD PRIMARY KEY (`id`), ADD KEY `ok` (`ok`);
    ALTER TABLE `t` MODIFY `id` int(11) NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=7;
    """
    assert not read_schema("s.sql", dumped, "mysql").unread
    assert not report(
        dumped, "create table t (id integer auto_increment primary key, ok bool, index (ok))"
    ).changes


@pytest.mark.parametrize(
    ("new", "risk"),
    [
        (edited(("varchar(40)", "varchar(45)")), "LOW"),
        (edited((" COMMENT 'Loud'", "")), "MEDIUM"),
        (edited(("latin1_bin", "latin1_general_cs")), "MEDIUM"),
        (edited(("latin1 COLLATE latin1_bin", "ascii")), "HIGH"),
    ],
)
def test_a_change_of_what_a_column_carries_is_rated(new, risk):
    assert report(OLD, new).risk == risk


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (OLD, edited(("DEFAULT CHARSET=latin1", "DEFAULT CHARSET=utf8mb4")), "Changing CHARSET"),
        (OLD, edited(("PARTITIONS 2", "PARTITIONS 4")), "by hand"),
        (OLD, edited((" AS (length(bio)) VIRTUAL", "")), "virtual column `size`"),
        (
            OLD + "ALTER TABLE log CONVERT TO CHARACTER SET utf8mb4;",
            edited(("varchar(20)", "varchar(30)")),
            "CONVERT TO CHARACTER SET",
        ),
    ],
    ids=["character set", "partitions", "virtual", "unread"],
)
def test_a_change_that_could_lose_something_gets_a_reason_and_no_sql(old, new, reason):
    found = report(old, new)
    [change] = found.changes
    assert reason in change.no_sql
    assert found.forward_sql == change.forward_sql == f"-- No SQL is given. {change.no_sql}"
