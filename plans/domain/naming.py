"""Links that a task's files and words make plain, for the parts of a design that have no id to cite."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from plans.domain.coverage import may_cover
from plans.domain.design import Element, Kind
from plans.domain.paths import file_key, is_exempt, paths_in
from plans.domain.plan import Status, Task
from plans.domain.words import subjects

_NAME = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Za-z][a-z0-9]++(?:[A-Z][a-z0-9]*+)++|[A-Za-z0-9]++(?:_[A-Za-z0-9]++)++)"
)
_DECLARED = re.compile(
    r"\b(?:class|interface|type|model|struct|enum|def|func|function|(?i:table))\s+[\"`]?(\w+)"
)
_ROUTE = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE)[`* ]++(/[\w/{}:.-]*+)")
_PARAMETER = re.compile(r"\{\w*\}|:\w+")
_MOST_TASKS = 3
"""A name that more tasks than this use says nothing about which of them builds it."""


def plain_links(tasks: Sequence[Task], elements: Sequence[Element]) -> Mapping[str, list[str]]:
    """For each task, the elements whose route, declared name, file or whole heading it names."""
    users: dict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        if task.status is not Status.SKIPPED:
            for mark in _marks_of_task(task):
                users[mark].append(task)
    links: dict[str, list[str]] = defaultdict(list)
    for element in elements:
        if element.needs_work and not element.own_id and element.kind is not Kind.CONSTRAINT:
            builders = (task for task in _builders(element, users) if may_cover(task, element))
            for task_id in dict.fromkeys(task.id for task in builders):
                links[task_id].append(element.id)
    return links


def _builders(element: Element, users: Mapping[str, list[Task]]) -> list[Task]:
    heading = " ".join(element.section[-1:])
    # A passage that defines several things is built only if every one of them is.
    for marks in (_routes(element.text), _names(" ".join(_DECLARED.findall(element.text)))):
        if marks and all(mark in users for mark in marks):
            return [users[mark][0] for mark in marks]
    for marks in (
        _routes(heading),
        _files(heading),
        _names(heading),
        _files(element.text[:200].partition("\n")[0]),
    ):
        if marks and all(0 < len(users.get(mark, ())) <= _MOST_TASKS for mark in marks):
            return [users[mark][0] for mark in marks]
    words = [f"word {word}" for word in subjects(re.sub(r"^[0-9.]+ ", "", heading))]
    if len(words) < 2:
        return []
    ids = set.intersection(*({task.id for task in users.get(word, ())} for word in words))
    return [task for task in users.get(words[0], ()) if task.id in ids] if len(ids) <= _MOST_TASKS else []


def _marks_of_task(task: Task) -> Iterator[str]:
    text = "\n".join([task.title, task.objective])
    yield from {*_routes(text), *_names(text), *_files(" ".join(task.files))}
    yield from (f"word {word}" for word in subjects(task.title))


def _routes(text: str) -> list[str]:
    return [f"{method} {_PARAMETER.sub('*', path).rstrip('/.')}" for method, path in _ROUTE.findall(text)]


def _names(text: str) -> list[str]:
    return [f"name {name.replace('_', '').lower()}" for name in _NAME.findall(text)]


def _files(text: str) -> list[str]:
    return [f"file {posixpath.basename(file_key(path))}" for path in paths_in(text) if not is_exempt(path)]
