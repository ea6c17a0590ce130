"""Finds the real files of work for which the design gives a module, a symbol or only a subject."""

from collections import Counter
from collections.abc import Iterator, Sequence

from plans.domain.markdown import CODE_SPAN
from plans.domain.paths import paths_in
from plans.planning.builtin.code import IDENTIFIER
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.prose import bare, read, sentences
from plans.planning.builtin.topics import Role
from plans.planning.builtin.vocabulary import says, words
from plans.planning.builtin.work import Work
from plans.planning.grounding import Codebase
from plans.planning.grounding.subjects import Subjects

_MOST_FOUND = 4


def locate_by_name(works: Sequence[Work], codebase: Codebase) -> None:
    """A name counts in a heading, or in a sentence that changes something. Any other is only used."""
    for work in works:
        headed = [
            name
            for heading in work.names
            for name in (*CODE_SPAN.findall(heading), *IDENTIFIER.findall(heading), bare(heading))
            if name != heading or not heading.istitle()
        ]
        found = (_file_of(name, codebase) for name in (*headed, *_changed_in(work)))
        known = set(map(codebase.real_path, work.files))
        work.files += [path for path in dict.fromkeys(found) if path and path not in known][:_MOST_FOUND]


def locate_by_subject(works: Sequence[Work], codebase: Codebase) -> None:
    """Work with no file takes the sources that are named for what its heading and its passages speak of."""
    lost = [work for work in works if not work.files and work.layer < Layer.QUALITY]
    if not lost:
        return
    index = Subjects(codebase)
    for work in lost:
        own = " ".join(element.text for element in work.elements)
        found = [
            path
            for name in work.names
            for path in index.sources_of(name, own, needs=words("part").sub(" ", name))
        ]
        # The text of a part mostly names what the part uses, and one that is not found is new.
        is_part = work.role is Role.PART and work.names
        told = (work.joined if found else []) if is_part else work.covered
        lines = (statement.text for element in told for statement in read(element.text).statements)
        found += [path for line in lines if not says("forbids", line) for path in index.sources_of(line)]
        work.files = [path for path, _ in Counter(found).most_common(_MOST_FOUND)]
        work.guessed = bool(work.files)


def _changed_in(work: Work) -> Iterator[str]:
    for element in work.covered:
        for statement in read(element.text).statements:
            for sentence in sentences(statement.text):
                # What follows "like" or "using" is an example or a tool.
                order = words("relies").split(words("likens").split(sentence)[0])[0]
                prose = CODE_SPAN.sub("", order)
                if says("alters", prose) and not says("denies", prose):
                    yield from CODE_SPAN.findall(order)


def _file_of(name: str, codebase: Codebase) -> str | None:
    if paths_in(name) == (name,):
        return codebase.snapshot.find(codebase.real_path(name))
    # One plain word, such as `status`, is more often a field than the function of that name.
    return None if name.isalpha() and name.islower() else codebase.home_of(name)
