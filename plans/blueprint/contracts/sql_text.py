"""Splits SQL into clauses without parsing them, so that each is kept as it was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

_TOKENS = {
    "mysql": re.compile(
        r"(?P<hidden>/\*M?!.*?(?:\*/|\Z))|(?P<gap>(?:\s|--(?=\s)[^\n]*|#[^\n]*|/\*(?!M?!).*?(?:\*/|\Z))+)"
        r"""|(?P<quoted>'(?>[^'\\]|\\.|'')*+'?|"(?>[^"\\]|\\.|"")*+"?|`(?>[^`]|``)*+`)|[\w$]+|.""",
        re.DOTALL,
    ),
    "sqlite": re.compile(
        r"(?P<gap>(?:\s|--[^\n]*|/\*.*?(?:\*/|\Z))+)"
        r"""|(?P<quoted>'(?>[^']|'')*+'?|"(?>[^"]|"")*+"?|`(?>[^`]|``)*+`|\[[^\]]{0,200}+\])|[\w$]+|.""",
        re.DOTALL,
    ),
}
NAME = r'(?:"+|[\w$]+)'
GROUP = r"\(~*\)"


class VerbatimSql(str):
    """SQL that equals any other spelling of itself in case, spacing, comments and the quoting of names."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.key(self) == self.key(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.key(self))

    @staticmethod
    @lru_cache(maxsize=4096)
    def _words(text: str) -> str:
        pattern = _TOKENS["mysql" if "\\'" in text else "sqlite"]
        tokens = (each[0] for each in pattern.finditer(text) if each.lastgroup != "gap")
        # A word in double quotes may be a string, so its case counts.
        return " ".join(
            t if t[0] == "'" else unquoted(t) if t[0] == '"' else unquoted(t).lower() for t in tokens
        )

    def key(self, text: str) -> str:
        return self._words(str(text))


class MysqlType(VerbatimSql):
    """A dump spells `INTEGER` as `int(11)`, and `BOOL` as `tinyint(1)`."""

    __slots__ = ()

    def key(self, text: str) -> str:
        words = super().key(text)
        for pattern, usual in (("integer", "int"), ("bool(?:ean)?", "tinyint"), ("numeric|dec", "decimal")):
            words = re.sub(rf"^(?:{pattern})\b", usual, words)
        return words if "zerofill" in words else re.sub(r"^(\w*int) \( \d+ \)", r"\1", words)


def masked(text: str, dialect: str) -> str:
    """The text at the same length, with whatever could end a statement hidden in comments and quotes."""

    def mask(token: re.Match[str]) -> str:
        if token.lastgroup == "quoted":
            return "_" * len(token[0])
        return re.sub(r"[^\n]", " ", token[0]) if token.lastgroup else token[0]

    return _TOKENS[dialect].sub(mask, text)


def unquoted(name: str) -> str:
    mark = name[:1]
    return name[1:-1].replace(mark * 2, mark) if len(name) > 1 and mark in "'\"`[" else name


@dataclass(frozen=True)
class SqlText:
    """Without its comments, and with single spaces."""

    text: str
    dialect: str
    shape: str
    """As long as `text`. What is quoted is all `"`, what is in brackets `~`, and MySQL's `/*! */` is `!`."""

    @classmethod
    def of(cls, written: str, dialect: str) -> "SqlText":
        text, shape, depth = [], [], 0
        for token in _TOKENS[dialect].finditer(written):
            word = " " if token.lastgroup == "gap" else token[0]
            depth -= word == ")"
            mark = "~" if depth > 0 else {"quoted": '"', "hidden": "!"}.get(token.lastgroup or "")
            depth += word == "("
            text.append(word)
            shape.append(mark * len(word) if mark else word)
        return cls("".join(text).strip(), dialect, "".join(shape).strip())

    def take(self, pattern: str) -> "tuple[dict[str, str], SqlText] | None":
        """If its shape starts with the pattern: the text of each named group, and what follows."""
        if not (found := re.match(pattern, self.shape, re.IGNORECASE)):
            return None
        groups = {name: self.text[slice(*found.span(name))] for name in found.groupdict()}
        return groups, self.part(found.end(), len(self.text))

    def part(self, start: int, end: int) -> "SqlText":
        return SqlText(self.text[start:end].strip(), self.dialect, self.shape[start:end].strip())

    def items(self) -> Iterator["SqlText"]:
        """What stands between its commas."""
        return (self.part(*each.span()) for each in re.finditer(r"[^, ][^,]*", self.shape))

    def inside(self, group: str) -> "SqlText":
        return SqlText.of(group[1:-1], self.dialect)

    def words(self) -> Iterator[str]:
        """Those that could be names, at any depth."""
        tokens = (each[0] for each in _TOKENS[self.dialect].finditer(self.text))
        return (unquoted(each) for each in tokens if re.match(r'[\w"`\[]', each))
