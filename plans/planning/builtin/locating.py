"""Finds the real files of work for which the design gives a module, a symbol or only a subject."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from plans.domain.paths import paths_in
from plans.planning.builtin.code import IDENTIFIER
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.matching import Index, ranked, terms_of
from plans.planning.builtin.prose import bare, read, sentences
from plans.planning.builtin.vocabulary import says, words
from plans.planning.builtin.work import Work
from plans.planning.grounding import Codebase

_CODE = re.compile(r"`([^`\n]+)`")
_MOST_FOUND = 3
_LEAST_LIKE = 0.5
_CLEAR_LEAD = 1.15


def locate_by_name(works: Sequence[Work], codebase: Codebase) -> None:
    """A name counts in a heading, or in a sentence that changes something. Any other is only used."""
    for work in works:
        headed = [
            name
            for heading in work.names
            for name in (*_CODE.findall(heading), *IDENTIFIER.findall(heading), bare(heading))
            if name != heading or not heading.istitle()
        ]
        found = (_file_of(name, codebase) for name in (*headed, *_changed_in(work)))
        known = set(map(codebase.real_path, work.files))
        work.files += [path for path in dict.fromkeys(found) if path and path not in known][:_MOST_FOUND]


def locate_by_subject(works: Sequence[Work], codebase: Codebase) -> None:
    """Work with no file takes the source that is named for its subject, if one clearly is."""
    lost = [w for w in works if w.names and not w.files and not w.extends and w.layer < Layer.QUALITY]
    if not lost:
        return
    index = Index(
        (path, PurePosixPath(path).stem, [path, *symbols]) for path, symbols in codebase.symbols.items()
    )
    for work in lost:
        subject = terms_of(" ".join(work.names))
        scores = {
            path: score
            for path, score in index.scores(*work.names).items()
            if (name := terms_of(PurePosixPath(path).stem)) and name <= subject
        }
        like = ranked(scores, _LEAST_LIKE)[:2]
        if like and all(scores[like[0]] >= scores[other] * _CLEAR_LEAD for other in like[1:]):
            work.files = like[:1]


def _changed_in(work: Work) -> Iterator[str]:
    for element in work.covered:
        for statement in read(element.text).statements:
            for sentence in sentences(statement.text):
                # What follows "like" or "using" is an example or a tool.
                order = words("relies").split(words("likens").split(sentence)[0])[0]
                prose = _CODE.sub("", order)
                if says("alters", prose) and not says("denies", prose):
                    yield from _CODE.findall(order)


def _file_of(name: str, codebase: Codebase) -> str | None:
    if paths_in(name) == (name,):
        return codebase.snapshot.find(codebase.real_path(name))
    # One plain word, such as `status`, is more often a field than the function of that name.
    return None if name.isalpha() and name.islower() else codebase.home_of(name)
