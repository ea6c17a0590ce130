"""Reads the definitions of MySQL and SQLite, and keeps each clause as it was written.

These databases change a column by stating it again, so whatever a reader drops or respells, the migration does too.
sqlglot does both. Here the few clauses that Planner compares are cut out, and all the others are carried along.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from plans.blueprint.contracts.names import with_constraint
from plans.blueprint.contracts.sql_catalog import Catalog, NotUnderstood, with_column
from plans.blueprint.contracts.sql_text import GROUP, NAME, MysqlType, SqlText, VerbatimSql, unquoted
from plans.blueprint.schema_diff.statements import AUTO_INCREMENT, AUTOINCREMENT
from plans.domain.contracts import Column, Constraint, Dependent, Rule, Table

_TABLE = rf"(?:(?P<schema>{NAME})\.)?(?P<table>{NAME}) ?"
_IF_ABSENT = r"(?P<if_absent>IF NOT EXISTS ?)?"
_CONFLICT = r"(?P<conflict> ON CONFLICT \w+)?"
_NAMED = rf"(?:CONSTRAINT\b ?(?!(?:PRIMARY|UNIQUE|FOREIGN|CHECK)\b)(?P<name>{NAME}) ?|CONSTRAINT )?"
_USING = r"(?P<using>USING \w+ ?)?"
_REFERENCES = (
    rf"REFERENCES\b ?{_TABLE}(?P<targets>{GROUP})?(?P<actions>(?: ?(?:MATCH \w+|(?:NOT )?DEFERRABLE(?: INITIALLY \w+)?"
    r"|ON (?:DELETE|UPDATE) (?:SET \w+|CASCADE|RESTRICT|NO ACTION)))*)"
)
_VALUE = rf'(?P<value>[+-]? ?(?:\w*"+|[\w.]+(?:(?<=\de)[+-]\d+)?(?: ?{GROUP})?|{GROUP}))'
_TYPES = {
    "mysql": rf"\w+(?: (?:VARYING|PRECISION|CHAR|VARCHAR)\b)*(?: ?{GROUP})?"
    r"(?: ?(?:UNSIGNED|SIGNED|ZEROFILL|BINARY|ASCII|UNICODE|COMPRESSED)\b)*",
    "sqlite": r"(?>(?!(?:CONSTRAINT|PRIMARY|NOT|NULL|UNIQUE|CHECK|DEFAULT|COLLATE|REFERENCES|GENERATED|AS)\b)"
    rf"{NAME} ?)*+(?:{GROUP})?",
}
_CLAUSES = {
    "null": rf"(?P<required>NOT )?NULL\b{_CONFLICT}",
    "default": rf"DEFAULT\b ?{_VALUE}",
    "collation": rf"(?:CHARACTER SET|CHARSET|COLLATE)\b ?{NAME}",
    "computed": rf"(?:GENERATED ALWAYS )?AS ?(?P<value>{GROUP})(?: ?(?:(?P<stored>STORED|PERSISTENT)|VIRTUAL)\b)?",
    "numbered": r"AUTO_?INCREMENT\b",
    "primary": rf"(?:PRIMARY )?KEY\b(?: ASC\b|(?P<order> DESC\b))?{_CONFLICT}",
    "unique": rf"UNIQUE\b(?: KEY\b)?{_CONFLICT}",
    "check": rf"CHECK ?(?P<value>{GROUP})",
    "references": _REFERENCES,
    "other": rf"(?:{NAME}|{GROUP}|!+|.)",
}
_STARTS_CONSTRAINT = {
    "mysql": r"(?:CONSTRAINT|PRIMARY|UNIQUE|FOREIGN|CHECK|KEY|INDEX|FULLTEXT|SPATIAL|PERIOD FOR|LIKE)\b",
    "sqlite": r"(?:CONSTRAINT|PRIMARY|UNIQUE|FOREIGN|CHECK)\b",
}
_KEYS = {
    "PRIMARY": Rule.PRIMARY_KEY,
    "UNIQUE": Rule.UNIQUE,
    "FULLTEXT": Rule.FULLTEXT_INDEX,
    "SPATIAL": Rule.SPATIAL_INDEX,
}
# `.dump` writes this statement inside a string.
_VIRTUAL = re.compile(r"CREATE\s+VIRTUAL\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?\W{0,2}(\w+)", re.IGNORECASE)
_OPTION = (
    r"(?:DEFAULT )?(?P<key>CHARACTER SET|(?:CHARSET|COLLATE|ENGINE|COMMENT|AUTO_INCREMENT)\b|"
    rf"{NAME}(?= ?=)) ?=? ?(?P<value>{NAME}|{GROUP}) ?,?"
)


class VerbatimReader:
    def __init__(self, catalog: Catalog, dialect: str, file: str) -> None:
        self.catalog, self.dialect = catalog, dialect
        self.virtual = _VIRTUAL.findall(file)

    def create(self, written: str) -> bool:
        """Whether it is a statement that this reader knows."""
        text = SqlText.of(written, self.dialect)
        if found := text.take(rf"CREATE (?:OR REPLACE )?TABLE\b ?{_IF_ABSENT}{_TABLE}(?P<body>{GROUP})"):
            self._create_table(*found)
        elif found := text.take(
            rf"CREATE (?P<kind>UNIQUE|FULLTEXT|SPATIAL)? ?INDEX\b ?{_IF_ABSENT}(?:{NAME}\.)?(?P<name>{NAME}) ?"
            rf"{_USING}ON\b ?{_TABLE}(?P<columns>{GROUP})"
        ):
            self._create_index(*found)
        elif self.dialect == "sqlite":
            return self._other_object(text, written)
        return bool(found)

    def _create_table(self, head: dict[str, str], rest: SqlText) -> None:
        name = _table_name(head)
        # SQLite makes these itself, and `.schema` lists them.
        own = ("sqlite_", *(f"{each}_" for each in self.virtual))
        is_shadow = re.search(
            r"_(?:data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid)$", name
        )
        if self.dialect == "sqlite" and name.startswith(own if is_shadow else own[0]):
            return
        if re.search(r"(?i)\bSELECT\b|;", rest.shape):
            raise NotUnderstood
        table = self._with_parts(Table(name=name), rest.inside(head["body"]).items())
        self.catalog.create(replace(table, options=self._options(rest)), if_absent=bool(head["if_absent"]))

    def _create_index(self, head: dict[str, str], rest: SqlText) -> None:
        table = self.catalog.table(_table_name(head))
        if head["if_absent"] and any(each.name == unquoted(head["name"]) for each in table.constraints):
            return
        rule = _KEYS.get(head["kind"].upper(), Rule.INDEX)
        if (rule, self.dialect) == (Rule.UNIQUE, "sqlite"):
            rule = Rule.UNIQUE_INDEX
        # These say how to build the index, and are no part of it.
        tail = (
            re.sub(r"(?i)(?: ?\b(?:ALGORITHM|LOCK) ?=? ?\w+)+$", "", rest.text)
            if self.dialect == "mysql"
            else rest.text
        )
        index = self._key(table, rule, head["name"], head["columns"], head["using"] + tail)
        self.catalog.keep(with_constraint(table, index, self.dialect))

    def _other_object(self, text: SqlText, written: str) -> bool:
        known = self.catalog.dependents
        if found := text.take(rf"CREATE (?P<kind>VIEW|TRIGGER)\b ?{_IF_ABSENT}{_TABLE}"):
            head, rest = found
            on = rest.take(rf".*?\bON\b ?{_TABLE}") if head["kind"].lower() == "trigger" else None
            made = Dependent(
                kind=head["kind"].lower(),
                name=_table_name(head),
                on=_table_name(on[0]) if on else "",
                sql=VerbatimSql(re.sub(r"(?i)^(CREATE\s+\w+\s+)IF\s+NOT\s+EXISTS\s*", r"\1", written)),
            )
            known.setdefault((made.kind, made.name.casefold()), made)
        elif found := text.take(rf"DROP (?P<kind>VIEW|TRIGGER)\b ?(?:IF EXISTS ?)?{_TABLE}"):
            self.catalog.drop_dependents(found[0]["kind"].lower(), _table_name(found[0]))
        return bool(found)

    def alter(self, written: str) -> Iterator[str]:
        """Makes the changes that define something, and gives back each of the others as a statement."""
        text = SqlText.of(written, self.dialect)
        if not (found := text.take(rf"(?P<all>ALTER TABLE\b ?(?:IF EXISTS ?)?{_TABLE})")):
            raise NotUnderstood
        head, actions = found
        for action in actions.items():
            if table := self._altered(self.catalog.table(_table_name(head)), action):
                self.catalog.keep(table)
            else:
                yield f"{head['all']} {action.text}"

    def _altered(self, table: Table, action: SqlText) -> Table | None:
        if (
            place := re.search(rf"(?i) (?:FIRST|AFTER ?{NAME})$", action.shape)
            if self.dialect == "mysql"
            else None
        ):
            action = action if action.take(r"(?:DROP|RENAME)\b") else action.part(0, place.start())
        if found := action.take(rf"ADD\b ?(?:COLUMN\b ?)?{_IF_ABSENT}"):
            head, part = found
            if head["if_absent"] and table.column(next(part.words(), "")):
                return table
            return self._with_parts(table, part.inside(part.text).items() if part.take(GROUP) else [part])
        if found := action.take(rf"(?:MODIFY\b ?(?:COLUMN\b ?)?|CHANGE\b ?(?:COLUMN\b ?)?(?P<old>{NAME}))"):
            head, part = found
            name = next(part.words(), "")
            table = self.catalog.renamed_column(table, unquoted(head["old"]) or name, name)
            return self._with_parts(table, [part])
        if found := action.take(rf"ALTER\b ?(?:COLUMN\b ?)?(?P<name>{NAME}) ?SET DEFAULT\b ?{_VALUE}$"):
            name = unquoted(found[0]["name"])
            column = table.column(name) or Column(name=name)
            return with_column(table, name, replace(column, default=_default(found[0]["value"])))
        if action.take(r"DROP PRIMARY KEY$"):
            return replace(
                table, constraints=tuple(c for c in table.constraints if c.rule is not Rule.PRIMARY_KEY)
            )
        if action.take(r"(?:(?:DIS|EN)ABLE KEYS$|ALGORITHM\b|LOCK\b|AUTO_INCREMENT ?=? ?\d+$)"):
            return table
        if action.take(r"(?:ENGINE|COMMENT)\b"):
            options = {each.partition("=")[0]: each for each in (*table.options, *self._options(action))}
            return replace(table, options=tuple(options.values()))
        return None

    def _options(self, text: SqlText) -> tuple[str, ...]:
        if self.dialect == "sqlite":
            return tuple(sorted(each.text.upper() for each in text.items()))
        options = []
        while found := text.take(_OPTION):
            option, text = found
            options.append(f"{option['key'].upper().replace('CHARACTER SET', 'CHARSET')}={option['value']}")
        return tuple(map(VerbatimSql, filter(None, [*options, text.text])))

    def _with_parts(self, table: Table, parts: Iterable[SqlText]) -> Table:
        """The columns come first, since a constraint may name a later one."""
        constraints: list[SqlText] = []
        for part in parts:
            if part.take(_STARTS_CONSTRAINT[self.dialect]):
                constraints.append(part)
            else:
                column, own = self._column(part)
                table = with_column(table, column.name, column)
                constraints += (SqlText.of(each, self.dialect) for each in own)
        for part in constraints:
            try:
                table = self._constrained(table, part)
            except NotUnderstood:
                self.catalog.pass_over(f"{table.name}: {part.text}")
        return table

    def _column(self, text: SqlText) -> tuple[Column, list[str]]:
        """The column, and the constraints on it as a table would state them."""
        if not (found := text.take(rf"(?P<name>{NAME}) ?(?P<type>{_TYPES[self.dialect]})")):
            raise NotUnderstood
        head, rest = found
        name, kind = head["name"], head["type"].strip()
        if (kind.upper(), self.dialect) == ("SERIAL", "mysql"):
            return self._column(
                SqlText.of(f"{name} BIGINT UNSIGNED AUTO_INCREMENT UNIQUE {rest.text}", "mysql")
            )
        column, constraints = self._typed(unquoted(name), kind), []
        for what, clause in _clauses(rest):
            if constraint := self._as_constraint(what, clause, name, column):
                constraints.append(clause["named"] + constraint)
            else:
                column = _with_clause(column, what, clause)
        return column, constraints

    def _typed(self, name: str, kind: str) -> Column:
        if self.dialect == "sqlite":
            return Column(name=name, type=VerbatimSql(kind))
        text = SqlText.of(kind, "mysql")
        members = text.take(rf"(?:ENUM|SET) ?(?P<all>{GROUP})")
        values = (
            tuple(unquoted(each.text) for each in text.inside(members[0]["all"]).items()) if members else ()
        )
        return Column(name=name, type=MysqlType(kind if members else kind.upper()), values=values)

    def _as_constraint(self, what: str, clause: dict[str, str], name: str, column: Column) -> str:
        match what:
            case "primary" if clause["order"] and column.type.upper() == "INTEGER":
                # Stated for the table, this key would become the rowid, so it is left unread.
                return clause["all"]
            case "primary":
                return f"PRIMARY KEY ({name}{clause['order']}){clause['conflict']}"
            case "unique":
                return f"UNIQUE ({name}){clause['conflict']}"
            case "references":
                return f"FOREIGN KEY ({name}) {clause['all']}"
            # MariaDB keeps a column's check with the column, and drops it if the column is stated without it.
            case "check" if self.dialect == "sqlite" or clause["named"]:
                return clause["all"]
        return ""

    def _constrained(self, table: Table, text: SqlText) -> Table:
        if found := text.take(rf"{_NAMED}CHECK ?(?P<value>{GROUP})$"):
            condition = text.inside(found[0]["value"])
            while condition.take(f"{GROUP}$"):
                condition = text.inside(condition.text)
            made = Constraint(
                rule=Rule.CHECK,
                name=unquoted(found[0]["name"]),
                columns=_columns_in(table, condition.words()),
                clause=VerbatimSql(condition.text),
            )
        elif found := text.take(rf"{_NAMED}FOREIGN KEY\b ?{NAME}? ?(?P<columns>{GROUP}) ?{_REFERENCES}$"):
            head = found[0]
            made = Constraint(
                rule=Rule.FOREIGN_KEY,
                name=unquoted(head["name"]),
                columns=self._listed(table, head["columns"]),
                target=_table_name(head),
                target_columns=self._listed(self.catalog.table(_table_name(head)), head["targets"]),
                clause=re.sub(r" ?ON \w+ NO ACTION", "", head["actions"].upper()).strip(),
            )
        elif found := text.take(
            rf"{_NAMED}(?=\w)(?P<kind>(?:PRIMARY|UNIQUE|FULLTEXT|SPATIAL)\b)? ?(?:(?:KEY|INDEX)\b)? ?"
            rf"(?P<index>(?!USING ){NAME})? ?{_USING}(?P<columns>{GROUP})"
            r"(?!.*\b(?:REFERENCES|CHECK|UNIQUE|PRIMARY|ENFORCED)\b)"
        ):
            head, rest = found
            rule, columns = _KEYS.get(head["kind"].upper(), Rule.INDEX), head["columns"]
            if numbered := re.search(r"(?i) AUTOINCREMENT ?(?=\)$)", columns):
                columns = f"{columns[: numbered.start()]})"
                [name] = self._listed(table, columns)
                table = with_column(
                    table, name, replace(table.column(name) or Column(name=name), generated=AUTOINCREMENT)
                )
            name = (
                "" if (rule, self.dialect) == (Rule.PRIMARY_KEY, "mysql") else head["index"] or head["name"]
            )
            made = self._key(table, rule, name, columns, head["using"] + rest.text)
        else:
            raise NotUnderstood
        return with_constraint(table, made, self.dialect)

    def _key(self, table: Table, rule: Rule, name: str, group: str, tail: str) -> Constraint:
        inside = SqlText.of(group[1:-1], self.dialect)
        is_plain = not tail and all(each.take(f"{NAME}$") for each in inside.items())
        return Constraint(
            rule=rule,
            name=unquoted(name),
            columns=self._listed(table, group) if is_plain else _columns_in(table, inside.words()),
            clause=VerbatimSql("" if is_plain else f"{group} {tail}".strip()),
        )

    def _listed(self, table: Table, group: str) -> tuple[str, ...]:
        """As the table spells them."""
        spelled = {column.name.casefold(): column.name for column in table.columns}
        names = (unquoted(each.text) for each in SqlText.of(group[1:-1], self.dialect).items())
        return tuple(spelled.get(name.casefold(), name) for name in names)


def _clauses(text: SqlText) -> Iterator[tuple[str, dict[str, str]]]:
    while text.text:
        tried = (
            (what, text.take(rf"(?P<named>{_NAMED})(?P<all>{each} ?)")) for what, each in _CLAUSES.items()
        )
        what, (clause, text) = next((what, found) for what, found in tried if found)
        yield what, clause


def _with_clause(column: Column, what: str, clause: dict[str, str]) -> Column:
    def after(earlier: str) -> VerbatimSql:
        return VerbatimSql(f"{earlier} {clause['all']}".strip())

    match what:
        case "null":
            options = after(column.options) if clause["conflict"] else column.options
            return replace(column, nullable=not clause["required"], options=options)
        case "default":
            return replace(column, default=_default(clause["value"]))
        case "collation":
            return replace(column, collation=after(column.collation))
        case "computed":
            stored = " STORED" if clause["stored"] else ""
            return replace(column, generated=VerbatimSql(f"GENERATED ALWAYS AS {clause['value']}{stored}"))
        case "numbered" if "_" in clause["all"]:
            return replace(column, generated=AUTO_INCREMENT, nullable=False)
        case "numbered":
            return replace(column, generated=AUTOINCREMENT)
    # A bracket stays against its word, since MySQL tells a function from a name by that.
    is_call = clause["all"].startswith("(")
    return replace(
        column,
        options=VerbatimSql(column.options + clause["all"].strip()) if is_call else after(column.options),
    )


def _default(value: str) -> str:
    return "" if value.strip().upper() == "NULL" else VerbatimSql(value.strip())


def _columns_in(table: Table, words: Iterable[str]) -> tuple[str, ...]:
    spelled = {column.name.casefold(): column.name for column in table.columns}
    return tuple(dict.fromkeys(spelled[word.casefold()] for word in words if word.casefold() in spelled))


def _table_name(head: dict[str, str]) -> str:
    schema, table = unquoted(head["schema"]), unquoted(head["table"])
    return table if schema in {"", "main"} else f"{schema}.{table}"
