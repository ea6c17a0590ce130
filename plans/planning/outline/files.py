"""The files that a design names: in locations, lists, directory trees and the first line of code blocks."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from plans.domain.paths import paths_in
from plans.domain.test_contract import is_test_file
from plans.planning.conventions import is_source
from plans.planning.outline.prose import labelled, read, without_brackets
from plans.planning.outline.vocabulary import says, words
from plans.text.markdown import CodeBlock

_MAY_HOLD_PATH = re.compile(r"/|\.[A-Za-z]|file")
_FOLDER = re.compile(r"(?:\.?[\w\[(@][\w.\[\]()@+-]*/)+", re.ASCII)
_BRANCH = re.compile(r"([\s│├└─|`+\\-]*)(\S+)\s*(?:#|//|--?|—|←|<-)?\s*(.*)")
_FIRST_LINE = re.compile(r"\s*(?://|#|--|/\*|<!--)\s*(?:\w+:\s*)?(\S+)")
_DESIGN_FOLDER = re.compile(r"^(?:specs|\.kiro|\.specify|openspec)/|^(?:contracts/[^/]+|[a-z-]+)\.md$")


class Mention(NamedTuple):
    path: str
    """A file, or a folder with a closing slash."""
    note: str = ""
    """What the design says beside it."""
    in_tree: bool = False

    @property
    def is_changed(self) -> bool:
        """Whether the design says in so many words that the file is new or changes."""
        return says("writes", self.note)


@lru_cache(maxsize=32_768)
def mentions_in(text: str) -> tuple[Mention, ...]:
    """The files that a passage gives as places to write. One that it only points at is left out."""
    if not _MAY_HOLD_PATH.search(text):
        return ()
    passage = read(text)
    lines = dict.fromkeys(line for s in passage.statements for line in ((s.lead, ""), (s.text, s.lead)))
    found = [mention for text, lead in lines for mention in _in_statement(text, lead)]
    found += [mention for block in passage.blocks for mention in _in_block(block)]
    return tuple(
        mention
        for mention in found
        if not _DESIGN_FOLDER.search(mention.path)
        and (mention.is_changed or not says("untouched", mention.note))
    )


def spoken_of(text: str) -> Iterator[str]:
    """The source files that a passage names in passing, but for those that it uses or takes as examples."""
    for statement in read(text).statements if "/" in text and paths_in(text) else ():
        said = words("likens").split(statement.text)[0]
        paths = [
            path for path in paths_in(said) if "/" in path and is_source(path) and not is_test_file(path)
        ]
        if (
            paths
            and not statement.is_aside
            and not says("borrows", statement.lead, said.partition(paths[-1])[0])
        ):
            yield from paths


def folder_in(heading: str) -> list[str]:
    return [name] if _FOLDER.fullmatch(name := heading.strip("`")) else []


def _is_path(text: str) -> bool:
    return paths_in(text) == (text,) or bool(_FOLDER.fullmatch(text))


def _in_statement(text: str, lead: str) -> Iterator[Mention]:
    has_path = _MAY_HOLD_PATH.search(text) and paths_in(text)
    paths = paths_in(words("likens").split(without_brackets(text))[0]) if has_path else ()
    if not paths:
        return
    label, rest = labelled(text)
    opens = any(part.lstrip("`").startswith(paths[0]) for part in (text, rest))
    before = text.partition(paths[0])[0]
    is_ordered = says("writes", before) and not says("untouched", before)
    if opens or is_ordered or says("location", label, lead) or says("lives_in", before[-25:]):
        note = text
        for path in paths:
            note = note.replace(f"`{path}`", "").replace(path, "")
        yield from (Mention(path, re.sub(r"^(?:\W|and\b)+", "", note)) for path in paths)


def _in_block(block: CodeBlock) -> Iterator[Mention]:
    first = _FIRST_LINE.match(block.lines[0]) if block.lines else None
    names = [*re.split(r"[\s:=\"']+", block.info), first[1] if first else ""]
    yield from (Mention(path) for name in names for path in paths_in(name))
    branches = [match for line in block.lines if (match := _BRANCH.fullmatch(line)) and match[2].strip("│|")]
    entries = [match for match in branches if _is_path(match[2])]
    if len(entries) > 1 and len(entries) * 2 > len(branches):
        yield from _in_tree(branches)


def _in_tree(branches: list[re.Match[str]]) -> Iterator[Mention]:
    above: list[tuple[int, str]] = []
    for branch in branches:
        indent, name, note = branch.groups()
        while above and above[-1][0] >= len(indent):
            above.pop()
        path = "".join(folder for _, folder in above) + name
        if _is_path(path):
            yield Mention(path, note, in_tree=True)
        above.append((len(indent), "" if name in {".", "./", "/"} else name.rstrip("/") + "/"))
