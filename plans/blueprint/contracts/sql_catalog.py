"""Applies parsed SQL statements in order, as a database would, and keeps the resulting tables."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from sqlglot import exp

from plans.blueprint.contracts.names import PLAIN_OF_SERIAL, with_constraint
from plans.blueprint.contracts.sql_text import SqlText
from plans.blueprint.schema_diff.mysql import index_for
from plans.blueprint.schema_diff.statements import SERIAL, Sql
from plans.domain.contracts import WHOLE_TABLE, Column, Constraint, Dependent, Rule, Source, Table, Unread
from plans.text.phrases import excerpt


class NotUnderstood(Exception):
    """The statement parses, and says something that a table here cannot hold."""


class Catalog:
    def __init__(self, dialect: str, *, is_design: bool = False) -> None:
        self.is_design = is_design
        """A design speaks of tables that exist already. A schema file holds them all."""
        self.speller = SqlSpeller(dialect)
        self.enums: dict[str, tuple[str, ...]] = {}
        self.unread: list[Unread] = []
        self.source = Source()
        """Where the statement in hand stands."""
        self.written_in = dialect
        """The dialect of that statement. A design may use several."""
        self.dependents: dict[tuple[str, str], Dependent] = {}
        self._tables: dict[str, Table] = {}

    def tables(self) -> tuple[Table, ...]:
        def listed(column: Column) -> Column:
            return replace(column, values=self.enums.get(enum_key(column.type), column.values))

        owners = {each: self._owner(each) for each in self.dependents.values()}
        tables = (
            replace(
                table,
                columns=tuple(map(listed, table.columns)),
                dependents=tuple(each for each, owner in owners.items() if owner == key),
            )
            for key, table in self._tables.items()
        )
        return tuple(map(self._with_implied_indexes, tables))

    def _with_implied_indexes(self, table: Table) -> Table:
        """MySQL makes an index for each foreign key that has none, and names it after the key or its first column."""
        if self.speller.dialect != "mysql" or table.partial:
            return table
        for key in table.constraints:
            if key.rule is Rule.FOREIGN_KEY and not index_for(table, key.columns):
                name = "" if re.search(r"_ibfk_\d+$", key.name) else key.name
                table = self._constrained(table, Constraint(rule=Rule.INDEX, name=name, columns=key.columns))
        return table

    def _owner(self, dependent: Dependent) -> str:
        """The key of a trigger's table. For a view, that of the first table that it reads, or else of any table."""
        names = [dependent.on, *SqlText.of(dependent.sql, "sqlite").words(), *self._tables]
        return next((name.casefold() for name in names if name.casefold() in self._tables), "")

    def drop_dependents(self, kind: str, name: str) -> None:
        """Drops a view or a trigger, or those that go with a table."""
        self.dependents = {
            key: each
            for key, each in self.dependents.items()
            if key != (kind, name.casefold()) and (kind == "trigger" or not each.is_on(name))
        }

    def pass_over(self, text: str) -> None:
        self.unread.append(Unread(text=excerpt(text, 100), source=self.source))

    def table(self, name: str) -> Table:
        """Finds a table. One that no statement has created is assumed to exist already."""
        return self._tables.get(name.casefold()) or Table(name=name, partial=True)

    def keep(self, table: Table) -> None:
        self._tables[table.name.casefold()] = replace(
            table, sources=tuple(dict.fromkeys((*table.sources, self.source)))
        )

    def apply(self, statement: exp.Expr) -> None:
        match statement, statement.args.get("kind"):
            case exp.Create(this=exp.Schema() as schema), "TABLE":
                self._create(statement, schema)
            case exp.Create(this=exp.Index() as index), "INDEX" if index.args.get("table"):
                made = self.speller.index(index, unique=bool(statement.args.get("unique")))
                self.keep(self._constrained(self.table(_table_name(index.args["table"])), made))
            case exp.Create(expression=exp.DataType() as members), "TYPE" if members.is_type("enum"):
                self.enums[enum_key(_table_name(statement.this))] = tuple(e.name for e in members.expressions)
            case exp.Alter(), "TABLE":
                table = self.table(_table_name(statement.this))
                for action in statement.args["actions"]:
                    self.keep(table)
                    table = self._altered(table, action)
                self.keep(table)
            case exp.Drop(), "TABLE" | "INDEX":
                self._drop(statement)
            case _:
                raise NotUnderstood

    def _create(self, statement: exp.Expr, schema: exp.Schema) -> None:
        table, if_absent = Table(name=_table_name(schema.this)), bool(statement.args.get("exists"))
        if if_absent and not self.table(table.name).partial:
            return
        for part in sorted(
            schema.expressions, key=lambda part: not isinstance(part, exp.ColumnDef | exp.Identifier)
        ):
            table = self._with_part(table, part)
        for option in statement.find_all(exp.PartitionedByProperty, exp.InheritsProperty):
            self.pass_over(f"{table.name}: {option.sql(self.speller.dialect) or 'its partitions'}")
        self.create(table, if_absent=if_absent)

    def create(self, table: Table, *, if_absent: bool) -> None:
        earlier = self.table(table.name)
        if if_absent and not earlier.partial:
            return
        # A design may show a change to a table before it shows the table.
        if earlier.partial:
            table = replace(
                table, columns=(*table.columns, *(c for c in earlier.columns if not table.column(c.name)))
            )
            for constraint in earlier.constraints:
                table = self._constrained(table, constraint)
        self.keep(replace(table, sources=earlier.sources))

    def _with_part(self, table: Table, part: exp.Expr) -> Table:
        if isinstance(part, exp.ColumnDef | exp.Identifier):
            return self._with_definition(table, part)
        if constraint := self.speller.constraint(part):
            return self._constrained(table, constraint)
        self.pass_over(f"{table.name}: {part.sql(self.speller.dialect)}")
        return table

    def _with_definition(self, table: Table, definition: exp.Expr) -> Table:
        column = self.speller.typed(Column(name=definition.name), definition.args.get("kind"))
        if self.written_in == "mysql" != self.speller.dialect and (written := definition.args.get("kind")):
            parts = [written, *definition.find_all(exp.CharacterSetColumnConstraint)]
            column = replace(column, mysql_type=" ".join(part.sql("mysql") for part in parts))
        constraints = []
        for option in definition.args.get("constraints") or ():
            kind = option.args.get("kind") or option
            if changed := self.speller.with_option(
                table.name, column, kind, is_postgres=self.written_in == "postgres"
            ):
                column = changed
            elif constraint := self.speller.constraint(kind, (column.name,)):
                constraints.append(replace(constraint, name=option.name))
            else:
                self.pass_over(f"{table.name}.{column.name}: {option.sql(self.speller.dialect) or kind.key}")
        table = with_column(table, column.name, column)
        for constraint in constraints:
            table = self._constrained(table, constraint)
        return table

    def _constrained(self, table: Table, constraint: Constraint) -> Table:
        return with_constraint(table, constraint, self.speller.dialect)

    def _altered(self, table: Table, action: exp.Expr) -> Table:
        match action, action.args.get("kind"):
            case exp.ColumnDef(), _:
                return (
                    table
                    if action.args.get("exists") and table.column(action.name)
                    else self._with_part(table, action)
                )
            case exp.AddConstraint(), _:
                for part in action.expressions:
                    table = self._with_part(table, part)
                return table
            case exp.ModifyColumn(), _:
                was = action.args.get("rename_from") or action.this
                return self._with_part(self.renamed_column(table, was.name, action.this.name), action.this)
            case exp.AlterColumn(), _:
                return with_column(table, action.name, self._altered_column(table, action))
            case exp.RenameColumn(), _:
                return self.renamed_column(table, action.this.name, action.args["to"].name)
            case exp.AlterRename(), _ if not table.partial:
                return self._renamed(table, _table_name(action.this))
            case exp.Drop(), "COLUMN":
                return _without_column(table, action.args["tables"][0].name)
            case exp.Drop(), "CONSTRAINT" | "INDEX" | "FOREIGN KEY":
                # The index that was made for a foreign key outlives it.
                table = self._with_implied_indexes(table)
                return _without_constraint(table, action.args["tables"][0].name, action)
        raise NotUnderstood

    def _altered_column(self, table: Table, action: exp.Expr) -> Column:
        column, given = table.column(action.name) or Column(name=action.name), action.args
        if given.get("dtype"):
            return self.speller.collated(self.speller.typed(column, given["dtype"]), given.get("collate"))
        if given.get("allow_null") is not None:
            return replace(column, nullable=given["allow_null"])
        if given.get("default"):
            return self.speller.with_default(table.name, column, given["default"])
        if given.get("drop"):
            return replace(column, default="")
        raise NotUnderstood

    def set_generated(self, name: str, column: str, clause: str) -> None:
        table = self.table(name)
        was = table.column(column) or Column(name=column)
        self.keep(with_column(table, column, replace(was, generated=clause, nullable=False)))

    def renamed_column(self, table: Table, old: str, new: str) -> Table:
        column = table.column(old)
        if old == new:
            return table
        if not column:
            return with_column(_without_column(table, old), new, Column(name=new))

        expressions = (f"{each.generated} {each.options}" for each in table.columns)
        table = self._after_renaming(table, old, expressions)

        def swapped(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(new if name == old else name for name in names)

        def own(each: Constraint) -> Constraint:
            clause = re.sub(rf"(?<![\w']){re.escape(old)}(?![\w'])", lambda _: new, each.clause)
            return replace(each, columns=swapped(each.columns), clause=clause)

        self.keep(
            with_column(
                replace(table, constraints=tuple(map(own, table.constraints))), old, replace(column, name=new)
            )
        )
        self._repoint(table.name, lambda each: replace(each, target_columns=swapped(each.target_columns)))
        return self.table(table.name)

    def _renamed(self, table: Table, name: str) -> Table:
        self._repoint(table.name, lambda each: replace(each, target=name))
        return replace(
            self._after_renaming(self._tables.pop(table.name.casefold()), table.name, ()), name=name
        )

    def _after_renaming(self, table: Table, old: str, expressions: Iterable[str]) -> Table:
        """The database rewrites the SQL that uses the old name. What was kept as written is then out of date."""
        texts = (*expressions, *(each.sql for each in self.dependents.values() if each.mentions(table.name)))
        words = (word.casefold() for text in texts for word in SqlText.of(text, "sqlite").words())
        if self.speller.dialect == "postgres" or old.casefold() not in words:
            return table
        self.pass_over(f"{table.name}: what renaming {old} does to the SQL that uses it")
        return replace(table, unread=table.unread or str(self.unread[-1]))

    def _repoint(self, target: str, change: Callable[[Constraint], Constraint]) -> None:
        for key, table in self._tables.items():
            constraints = (change(each) if each.target == target else each for each in table.constraints)
            self._tables[key] = replace(table, constraints=tuple(constraints))

    def _drop(self, statement: exp.Expr) -> None:
        for target in statement.args["tables"]:
            owners = [t for t in self._tables.values() if any(c.name == target.name for c in t.constraints)]
            is_index = statement.args["kind"] == "INDEX"
            if is_index and owners:
                self.keep(_without_constraint(owners[0], target.name, statement))
            elif not is_index and self.is_design and self.table(_table_name(target)).partial:
                self.keep(Table(name=_table_name(target), partial=True, dropped=(WHOLE_TABLE,)))
            elif is_index or not self._tables.pop(_table_name(target).casefold(), None):
                _require_if_exists(statement)
            else:
                self.drop_dependents("table", _table_name(target))


def enum_key(name: str) -> str:
    return re.sub(r'["\[\]]', "", name).casefold().removeprefix("public.")


def with_column(table: Table, name: str, column: Column) -> Table:
    return replace(table, columns=tuple(({c.name: c for c in table.columns} | {name: column}).values()))


@dataclass(frozen=True)
class SqlSpeller:
    """Spells types and expressions in one dialect."""

    dialect: str

    def collated(self, column: Column, name: exp.Expr | None) -> Column:
        """A dump spells `"C"` as `pg_catalog."C"`, and pgAdmin spells out the default."""
        written = re.sub(r"^(?:pg_catalog|public)\.", "", name.sql(self.dialect)) if name else '"default"'
        return replace(column, collation="" if written == '"default"' else f"COLLATE {written}")

    def typed(self, column: Column, kind: exp.Expr | None) -> Column:
        if kind is None:
            return column
        # sqlglot would reduce SQLite's types to their five affinities.
        written = kind.sql("postgres" if self.dialect == "sqlite" else self.dialect).removeprefix("public.")
        if written in PLAIN_OF_SERIAL and self.dialect == "postgres":
            return replace(column, type=PLAIN_OF_SERIAL[written], generated=SERIAL, nullable=False)
        if isinstance(kind, exp.DataType) and kind.is_type("enum"):
            values = tuple(each.name for each in kind.expressions)
            return replace(column, type=written if self.dialect == "mysql" else "TEXT", values=values)
        if self.dialect == "postgres":
            written = re.sub(r"^U?((?:SMALL|BIG)?INT)(?:\(\d+\))?$", r"\1", written)
        return replace(column, type="INTEGER" if (written, self.dialect) == ("INT", "sqlite") else written)

    def with_default(self, table: str, column: Column, value: exp.Expr) -> Column:
        """A dump spells `'a'` as `'a'::text`, and a serial column as a default."""
        if isinstance(value, exp.Cast) and isinstance(value.this, exp.Literal | exp.Null):
            value = value.this
        written = value.sql(self.dialect)
        if written.upper().startswith("NEXTVAL(") and f"{table}_{column.name}_seq" in written.replace(
            '"', ""
        ):
            return replace(column, generated=SERIAL, default="")
        return replace(column, default="" if isinstance(value, exp.Null) else written)

    def with_option(
        self, table: str, column: Column, option: exp.Expr, *, is_postgres: bool
    ) -> Column | None:
        """None for an option that is no property of the column."""
        match option:
            case exp.NotNullColumnConstraint():
                return replace(column, nullable=bool(option.args.get("allow_null")))
            case exp.DefaultColumnConstraint():
                return self.with_default(table, column, option.this)
            case exp.AutoIncrementColumnConstraint():
                generated = SERIAL if self.dialect == "postgres" else option.sql(self.dialect)
                return replace(column, generated=generated, nullable=False)
            case exp.GeneratedAsIdentityColumnConstraint() if not option.args.get("expression"):
                when = "ALWAYS" if option.this else "BY DEFAULT"
                return replace(column, generated=f"GENERATED {when} AS IDENTITY", nullable=False)
            case exp.ComputedColumnConstraint() | exp.GeneratedAsIdentityColumnConstraint():
                value = (option.args.get("expression") or option.this).unnest().sql(self.dialect)
                is_stored = self.dialect == "postgres" or option.args.get("persisted")
                return replace(
                    column, generated=f"GENERATED ALWAYS AS ({value}){' STORED' * bool(is_stored)}"
                )
            case exp.CollateColumnConstraint() if is_postgres:
                return self.collated(column, option.this)
            case exp.CommentColumnConstraint():
                return column
        return None

    def constraint(self, node: exp.Expr, own: tuple[str, ...] = ()) -> Constraint | None:
        """`own` is the column that it is written on, if any."""
        match node:
            case exp.Constraint() if len(node.expressions) == 1:
                inner = self.constraint(node.expressions[0])
                return inner and replace(inner, name=node.name)
            case exp.PrimaryKey() | exp.PrimaryKeyColumnConstraint():
                return self._key(Constraint(rule=Rule.PRIMARY_KEY, columns=own or _names(node)), node)
            case exp.UniqueColumnConstraint() if own or node.this:
                name = "" if own else node.this.name
                return self._key(
                    Constraint(rule=Rule.UNIQUE, name=name, columns=own or _names(node.this)), node
                )
            case exp.ForeignKey() if node.args.get("reference"):
                return self.constraint(node.args["reference"], _names(node))
            case exp.Reference():
                return _foreign_key(node, own)
            case exp.CheckColumnConstraint():
                condition = node.this.unnest()
                return Constraint(
                    rule=Rule.CHECK, columns=_used(condition), clause=condition.sql(self.dialect)
                )
            case exp.IndexColumnConstraint() if not node.args.get("kind"):
                return Constraint(rule=Rule.INDEX, name=node.name, columns=_names(node))
        return None

    def _key(self, key: Constraint, node: exp.Expr) -> Constraint:
        """With a clause only if it says more than its columns."""
        nulls = "NULLS NOT DISTINCT" if node.args.get("nulls") else ""
        include = node.args.get("include")
        options = (str(each).upper() for each in node.args.get("options") or ())
        tail = [
            include.sql(self.dialect).strip() if include else "",
            *(each for each in options if each.startswith(("DEFERRABLE", "INITIALLY"))),
        ]
        parts = [nulls, Sql(self.dialect).names(key.columns), *tail]
        return replace(key, clause=" ".join(filter(None, parts))) if nulls or any(tail) else key

    def index(self, node: exp.Expr, *, unique: bool) -> Constraint:
        details = node.args["params"]
        clause = details.sql(self.dialect).strip().removeprefix("USING btree").strip()
        columns = _used(details)
        is_plain = re.sub('["`]', "", clause) == f"({', '.join(columns)})"
        rule = Rule.UNIQUE_INDEX if unique else Rule.INDEX
        return Constraint(rule=rule, name=node.name, columns=columns, clause="" if is_plain else clause)


def _require_if_exists(drop: exp.Expr) -> None:
    """What it drops is not known, which only IF EXISTS allows."""
    if not drop.args.get("exists"):
        raise NotUnderstood


def _without_column(table: Table, name: str) -> Table:
    return replace(
        table,
        columns=tuple(each for each in table.columns if each.name != name),
        constraints=tuple(each for each in table.constraints if name not in each.columns),
        dropped=(*table.dropped, name) if table.partial and not table.column(name) else table.dropped,
    )


def _without_constraint(table: Table, name: str, drop: exp.Expr) -> Table:
    """In MySQL a foreign key and its index may share a name."""
    named = [each for each in table.constraints if each.name == name]
    if not named:
        _require_if_exists(drop)
    is_index = drop.args["kind"] == "INDEX"
    going = [each for each in named if (each.rule is Rule.FOREIGN_KEY) != is_index] or named
    return replace(table, constraints=tuple(each for each in table.constraints if each not in going))


def _table_name(table: exp.Expr) -> str:
    parts = [part.name for part in table.find_all(exp.Identifier, bfs=False)]
    if isinstance(table, exp.Table):
        parts = [table.db, table.name]
    return re.sub(r"^(?:public|dbo|main)\.", "", ".".join(filter(None, parts)))


def _foreign_key(reference: exp.Reference, columns: tuple[str, ...]) -> Constraint:
    actions = (str(option).upper() for option in reference.args.get("options") or ())
    is_listed = isinstance(reference.this, exp.Schema)
    return Constraint(
        rule=Rule.FOREIGN_KEY,
        columns=columns,
        target=_table_name(reference.this.this if is_listed else reference.this),
        target_columns=_names(reference.this) if is_listed else (),
        clause=" ".join(action for action in actions if not action.endswith("NO ACTION")),
    )


def _names(node: exp.Expr) -> tuple[str, ...]:
    return tuple((each.find(exp.Identifier) or each).name for each in node.expressions)


def _used(node: exp.Expr) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column.name for column in node.find_all(exp.Column, bfs=False)))
