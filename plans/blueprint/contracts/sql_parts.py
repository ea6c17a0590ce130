"""Turns sqlglot's nodes into columns and constraints."""

import re
from dataclasses import dataclass, replace

from sqlglot import exp

from plans.blueprint.contracts.names import PLAIN_OF_SERIAL
from plans.blueprint.schema_diff.statements import SERIAL, Sql
from plans.domain.contracts import Column, Constraint, Rule


def table_name(table: exp.Expr) -> str:
    parts = [part.name for part in table.find_all(exp.Identifier, bfs=False)]
    if isinstance(table, exp.Table):
        parts = [table.db, table.name]
    return re.sub(r"^(?:public|dbo|main)\.", "", ".".join(filter(None, parts)))


@dataclass(frozen=True)
class Speller:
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


def _foreign_key(reference: exp.Reference, columns: tuple[str, ...]) -> Constraint:
    actions = (str(option).upper() for option in reference.args.get("options") or ())
    is_listed = isinstance(reference.this, exp.Schema)
    return Constraint(
        rule=Rule.FOREIGN_KEY,
        columns=columns,
        target=table_name(reference.this.this if is_listed else reference.this),
        target_columns=_names(reference.this) if is_listed else (),
        clause=" ".join(action for action in actions if not action.endswith("NO ACTION")),
    )


def _names(node: exp.Expr) -> tuple[str, ...]:
    return tuple((each.find(exp.Identifier) or each).name for each in node.expressions)


def _used(node: exp.Expr) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column.name for column in node.find_all(exp.Column, bfs=False)))
