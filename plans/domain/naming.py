"""What a task's files and words say of the design, where it cites no id."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from plans.domain.coverage import may_cover
from plans.domain.design import Element, Kind
from plans.domain.paths import file_key, is_exempt, paths_in
from plans.domain.plan import Status, Task
from plans.domain.words import subjects

_NAME = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Za-z][a-z0-9]++(?:[A-Z][a-z0-9]*+)++|[A-Za-z0-9]++(?:_[A-Za-z0-9]++)++)"
)
_DECLARED = re.compile(r"\b(?:class|interface|type|model|struct|enum|def|func|function|TABLE) [\"`]?(\w+)")
_ROUTE = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE)[`* ]++(/[\w/{}:.-]*+)")
_PARAMETER = re.compile(r"\{\w*\}|:\w+")
_TESTING = re.compile(r"\b(?:tests?|testing|e2e)\b|テスト|测试", re.IGNORECASE)
_MOST_TASKS = 3
"""A name that more tasks than this use says nothing about which of them builds it."""
_ALIKE = 0.4
"""The share of a requirement's telling words that a task must have to be worth a look."""


def plain_links(tasks: Sequence[Task], elements: Sequence[Element]) -> Mapping[str, list[str]]:
    """For each task, the elements with no id whose routes, types, file or whole heading it names."""
    live = [task for task in tasks if task.status is not Status.SKIPPED]
    testers = _Names([task for task in live if _TESTING.search(_subject(task))])
    builders = _Names([task for task in live if not _TESTING.search(_subject(task))])
    paths = {
        (each.document, *each.section[:depth])
        for each in elements
        for depth in range(1, len(each.section) + 1)
    }
    uses = Counter(path[-1] for path in paths)
    links: dict[str, list[str]] = defaultdict(list)
    for element in elements:
        if element.needs_work and not element.own_id and element.kind is not Kind.CONSTRAINT:
            # A heading that comes again and again, such as "Interface", is part of the one above it.
            heading = next((title for title in reversed(element.section[1:]) if uses[title] == 1), "")
            found = (testers if element.kind is Kind.TEST else builders).naming(element, heading)
            for task_id in dict.fromkeys(task.id for task in found if may_cover(task, element)):
                links[task_id].append(element.id)
    return links


def look_alikes(tasks: Sequence[Task], elements: Sequence[Element]) -> Mapping[str, str]:
    """For each element, the task that shares most of its telling words, if one does. A hint, never a link."""
    users: dict[str, list[str]] = defaultdict(list)
    for task in tasks:
        for word in subjects(f"{task.title} {task.objective}"):
            users[word].append(task.id)
    found = {}
    for element in elements:
        words = sorted(subjects(element.text.partition("\n#")[0]) - subjects(f"{element.id} requirement"))
        weights = {word: math.log(1 + len(tasks) / max(1, len(users[word]))) for word in words}
        shares: dict[str, float] = defaultdict(float)
        for word, weight in weights.items():
            for task_id in users[word][:200]:
                shares[task_id] += weight
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= _ALIKE * sum(weights.values()):
            found[element.id] = best
    return found


class _Names:
    """The tasks that use each route, name, file and word."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._users: dict[str, list[Task]] = defaultdict(list)
        for task in tasks:
            for mark in set(_marks(task)):
                self._users[mark].append(task)

    def naming(self, element: Element, heading: str) -> list[Task]:
        opening = element.text[:200].partition("\n")[0]
        declared = " ".join(_DECLARED.findall(element.text))
        candidates = (
            [f"title {name}" for name in _names(heading)],
            _routes(element.text) or _routes(heading),
            _files(heading) or _files(opening),
            _names(declared) or _names(heading),
        )
        # A passage that defines several things is built only if every one of them is.
        for marks in candidates:
            if marks and all(0 < len(self._users[mark]) <= _MOST_TASKS for mark in marks):
                return [self._users[mark][0] for mark in marks]
        return self._titled(heading)

    def _titled(self, heading: str) -> list[Task]:
        words = [f"word {word}" for word in subjects(re.sub(r"^[0-9.]+ |\(.*", "", heading))]
        # Scripts without spaces are compared by pairs of characters, so one word makes three.
        if len(words) < (2 if heading.isascii() else 4):
            return []
        ids = set.intersection(*({task.id for task in self._users[word]} for word in words))
        return (
            [task for task in self._users[words[0]] if task.id in ids][:1] if len(ids) <= _MOST_TASKS else []
        )


def _subject(task: Task) -> str:
    """A title without its asides."""
    return re.split(r" \(|: ", task.title, maxsplit=1)[0]


def _marks(task: Task) -> Iterator[str]:
    text = f"{task.title}\n{task.objective}"
    yield from (*_routes(text), *_names(text))
    yield from (f"title {name}" for name in _names(task.title))
    yield from (f"word {word}" for word in subjects(_subject(task)))
    for key in map(file_key, task.files):
        yield from (f"file {key}", f"file {posixpath.basename(key)}")


def _routes(text: str) -> list[str]:
    return [f"{method} {_PARAMETER.sub('*', path).rstrip('/.')}" for method, path in _ROUTE.findall(text)]


def _names(text: str) -> list[str]:
    return [f"name {name.replace('_', '').lower()}" for name in _NAME.findall(text)]


def _files(text: str) -> list[str]:
    return [f"file {file_key(path)}" for path in paths_in(text) if not is_exempt(path)]
