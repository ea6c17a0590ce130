"""The repository as a model is shown it: as data, and only as much as there is room for."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from plans.domain.plan import Task
from plans.planning.grounding.codebase import Codebase
from plans.planning.llm.calls import tokens_in
from plans.planning.llm.quoting import lines_within, quoted
from plans.planning.prompts import prompt
from plans.text.secrets import mask
from plans.text.words import subjects

_MOST_TREE = 2500
_MOST_FILES = 24_000
_LEAST_FILE = 150
"""All in tokens."""
_LONGEST_LINE = 300


def tree_about(codebase: Codebase | None, about: str, tokens: int) -> str:
    """Its stack, its top folders, and the files that have most to do with a text."""
    if codebase is None:
        return ""
    tokens = min(tokens, _MOST_TREE)
    paths = codebase.snapshot.files
    folders = Counter("/".join(path.split("/")[:-1][:2]) for path in paths if "/" in path)
    sizes = [f"{folder}/ ({size})" for folder, size in folders.most_common()]
    head = [
        f"Stack: {'; '.join(codebase.stack) or 'not found'}",
        f"Test command: {codebase.test_command or 'not found'}",
        "Folders, and how many files each holds:",
        lines_within(sizes, tokens // 5),
    ]
    shown = sorted(_nearest(codebase, about, tokens - tokens_in("\n".join(head))), key=posixpath.split)
    lines = [
        f"{folder or '.'}/: {', '.join(map(posixpath.basename, inside))}"
        for folder, inside in groupby(shown, posixpath.dirname)
    ]
    tree = "\n".join([*head, f"Files ({len(shown)} of {len(paths)}):", *lines])
    return prompt("repository", tree=quoted("repository", tree))


def files_touched(codebase: Codebase | None, tasks: Sequence[Task], tokens: int) -> str:
    """The existing files that these tasks write. What a short file leaves of its share goes to the longer."""
    if codebase is None:
        return ""
    snapshot, tokens = codebase.snapshot, min(tokens, _MOST_FILES)
    real = dict.fromkeys(snapshot.find(path) or "" for task in tasks for path in task.files)
    paths = list(filter(snapshot.text, real))
    taken = paths[: tokens // _LEAST_FILE]
    if not taken:
        return ""
    texts = {}
    for at, path in enumerate(sorted(taken, key=lambda path: len(snapshot.text(path)))):
        share = tokens // (len(taken) - at) - tokens_in(path) - 20
        lines = mask(snapshot.text(path)).splitlines()
        cut = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines]
        texts[path] = f"==> {path} <==\n{lines_within(cut, share)}"
        tokens -= tokens_in(texts[path])
    rest = [f"({len(paths) - len(taken)} more files, left out for room)"] if paths != taken else []
    return prompt(
        "repository_files", files=quoted("repository", "\n\n".join([*map(texts.__getitem__, taken), *rest]))
    )


def _nearest(codebase: Codebase, about: str, tokens: int) -> Iterator[str]:
    wanted, words = subjects(about), set(about.replace("`", " ").replace("(", " ").replace(".", " ").split())
    terms = {path: subjects(posixpath.splitext(path)[0]) for path in codebase.snapshot.files}
    holders = Counter(term for own in terms.values() for term in own)

    def nearness(path: str) -> tuple[float, int]:
        is_named = posixpath.basename(path) in about
        defines = any(
            not name.isalpha() or not name.islower()
            for name in words.intersection(codebase.symbols.get(path, ()))
        )
        shared = sum(holders[term] ** -0.5 for term in sorted(terms[path] & wanted))
        return 2 * is_named + defines + shared, -path.count("/")

    folders = set()
    for path in sorted(terms, key=nearness, reverse=True):
        folder, name = posixpath.split(path)
        tokens -= tokens_in(name if folder in folders else path) + 1
        if tokens < 0:
            return
        folders.add(folder)
        yield path
