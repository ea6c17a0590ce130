"""Links an imported plan's tasks to its design's elements, so that the checks can say what it leaves out."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from plans.domain.contracts import route_mentions
from plans.domain.coverage import may_cover, uncovered
from plans.domain.design import Design, Element, Kind
from plans.domain.matching import as_planned, match_elements, with_splits
from plans.domain.paths import file_key, is_exempt, paths_in
from plans.domain.plan import Origin, Plan, Status, Task
from plans.formats.reading import ReadPlan
from plans.text.phrases import count, excerpt, listing
from plans.text.words import rarity, subjects

INFERRED = "Linked by name, not cited"

_NUMBER = r"[0-9]{1,6}(?:\.[0-9]{1,4}){0,4}[a-z]?"
_LETTERED = rf"[A-Z]{{1,10}}(?:[-_][A-Z]{{1,10}}){{0,2}}[-_]?{_NUMBER}"
_WORD = (
    r"(?i:requirements?|reqs?\.?|requisitos?|exigences?|anforderungen?|要件|要求|需求|요구사항|требования)"
)
_TO = r" ?(?:[-–—~〜]|\.{2,3}|…|through|to) ?"
_END = r"(?![0-9A-Za-z]|\.[0-9])"
_ITEM = rf"(?:{_WORD} ?|(?:N?FR|AC|US) )?(?:{_LETTERED}|{_NUMBER}){_END}"
_LIST = re.compile(
    rf"(?<![A-Za-z]){_WORD}[*_]*+ ?[:：]?[*_]*+ ?"
    rf"({_ITEM}(?:(?: ?\([^()]{{0,200}}\))?(?:{_TO}| ?[,、，;/&] ?(?:and )?| and ){_ITEM}){{0,500}})"
)
_RUN = re.compile(
    rf"(?<![0-9A-Za-z/.-]){_LETTERED}{_END}(?:(?:{_TO}|/)(?:{_LETTERED}|{_NUMBER}){_END}){{0,50}}"
)
_ID = re.compile(rf"(?:N?FR|AC|US) {_NUMBER}|{_LETTERED}|{_NUMBER}")
_ASIDE = re.compile(r"\([^()]*\)")
_BLANKET = re.compile(rf"{_WORD}[*_]*+[:：][*_]*+ ?(?i:all\b|全て|すべて|全部|所有)")

_NAME = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Za-z][a-z0-9]++(?>[A-Z][a-z0-9]*+)++|[A-Za-z0-9]++(?>_[A-Za-z0-9]++)++)"
)
_DECLARED = re.compile(r"\b(?:class|interface|type|model|struct|enum|def|func|function|TABLE) [\"`]?(\w+)")
_PARAMETER = re.compile(r"\{\w*\}|:\w+")
_TESTING = re.compile(r"\b(?:tests?|testing|e2e)\b|テスト|测试", re.IGNORECASE)
_MOST_TASKS = 3
"""A name that more tasks than this use says nothing about which of them builds it."""
_ALIKE = 0.4
"""The share of a requirement's telling words that a task must have to be worth a look."""


class Citations(NamedTuple):
    found: list[Element]
    unknown: list[str]
    """Ids of a series that the design has, which are not in it."""
    foreign: list[str]
    """Ids called requirements, of a series that the design lacks altogether."""


class Citable:
    """The elements that have ids of their own, by each name that could cite them."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self._elements = [element for element in elements if element.own_id]
        self._named: dict[str, list[int]] = defaultdict(list)
        for at, element in enumerate(self._elements):
            # Where two documents use one id, each has its document's name in front.
            key = _key(element.id.rpartition(":")[2])
            while key:
                self._named[key].append(at)
                key = key.rpartition(".")[0]
        self._series = set(map(_series, self._named))

    def cited_in(self, text: str) -> Citations:
        citations = Citations([], [], [])
        for first, last, called_requirement in _spans(text):
            for label in dict.fromkeys([first, last]):
                if _series(_key(label)) not in self._series:
                    citations.foreign.extend([label] * called_requirement)
                elif _key(label) not in self._named:
                    citations.unknown.append(label)
            starts, ends = self._named.get(_key(first), []), self._named.get(_key(last), [])
            between = (
                range(starts[0], ends[-1] + 1) if starts and ends and first != last else [*starts, *ends]
            )
            series = _series(_key(first))
            citations.found.extend(
                self._elements[at]
                for at in between
                if first == last or _series(_key(self._elements[at].id.rpartition(":")[2])) == series
            )
        return citations


def with_design(plan: Plan, design: Design) -> ReadPlan:
    """The plan with the design's elements, and notices that begin with what it leaves out.

    A plan that holds its own copy of the design is only compared with this one.
    """
    documents = plan.documents or tuple(document.name for document in design.documents)
    plan = replace(plan, title=plan.title or design.title, documents=documents)
    imported = [task for task in plan.tasks if task.origin is Origin.IMPORT]
    if any(element.needs_work for element in plan.elements) or not (imported or plan.elements):
        return ReadPlan(*against_design(plan, design.elements))
    has_scopes = any(element.applies_to for element in plan.elements)
    elements = tuple(_scoped(element, plan, everywhere=not has_scopes) for element in design.elements)
    citable = Citable(elements)
    cited = {task.id: citable.cited_in(_words(task)) for task in imported}
    covered = {id_ for task in plan.tasks for id_ in task.covers}
    open_work = [replace(each, needs_work=False) if each.id in covered else each for each in elements]
    inferred = _plain_links(imported, open_work)
    tasks = (
        _linked(task, cited[task.id], inferred.get(task.id, [])) if task.id in cited else task
        for task in plan.tasks
    )
    traced = replace(plan, elements=elements, tasks=tuple(tasks))
    notices = [*_left_out(traced), *_doubts(imported, cited)]
    if linked := {id_ for ids in inferred.values() for id_ in ids}:
        notices.append(
            f"Linked {count(len(linked), 'passage')} with no id to tasks that name their file, route, type or "
            f"heading. Each such task lists them after “{INFERRED}”: {listing([*inferred], 10)}."
        )
    if scoped := [
        new.id for new, old in zip(elements, design.elements, strict=True) if not has_scopes and new != old
    ]:
        notices.append(f"Took {count(len(scoped), 'constraint')} to bind every task: {listing(scoped)}.")
    return ReadPlan(traced, tuple(notices))


def against_design(plan: Plan, elements: Sequence[Element]) -> tuple[Plan, tuple[str, ...]]:
    """The plan with these elements, and notices of how they differ from its own.

    An element that the plan knows keeps the plan's class, unless that would let off one with its own id.
    """
    elements = as_planned(plan.elements, elements)
    plan = with_splits(plan, match_elements(plan.elements, elements).splits)
    known = plan.elements_by_id
    pairs = [(known[fresh.id], fresh) for fresh in elements if fresh.id in known]
    classed = {fresh.id: _with_class(fresh, old) for old, fresh in pairs if not _is_demoted(old, fresh)}
    current = {element.id for element in elements}
    differences = {
        "new in the design": [e.id for e in elements if e.needs_work and e.id not in known],
        "no longer in the design": [e.id for e in plan.elements if e.needs_work and e.id not in current],
        "reworded since the plan was made": [
            old.id for old, fresh in pairs if old.text and old.text.split() != fresh.text.split()
        ],
        "demoted by the plan, but checked as the design has it": [
            old.id for old, _ in pairs if old.id not in classed
        ],
    }
    notices = (
        f"{count(len(ids), 'element')} {how}: {listing(ids)}." for how, ids in differences.items() if ids
    )
    return replace(plan, elements=tuple(classed.get(e.id, e) for e in elements)), tuple(notices)


def _scoped(element: Element, plan: Plan, *, everywhere: bool) -> Element:
    """Where the file does not say which tasks a constraint binds, all is the cautious reading."""
    known = plan.elements_by_id.get(element.id)
    if known and known.applies_to and not element.own_id:
        return replace(element, kind=Kind.CONSTRAINT, applies_to=known.applies_to)
    unscoped = element.kind is Kind.CONSTRAINT and element.needs_work and not element.applies_to
    return replace(element, applies_to="all") if unscoped and everywhere else element


def _words(task: Task) -> str:
    return "\n".join([task.title, task.objective, *task.acceptance, task.source_id or ""])


def _linked(task: Task, cited: Citations, inferred: Sequence[str]) -> Task:
    """An id that does not exist goes into `covers` too, so that the checks go on reporting it."""
    work = [each.id for each in cited.found if each.needs_work or each.kind is Kind.NON_GOAL]
    background = [each.id for each in cited.found if not each.needs_work and each.kind is not Kind.NON_GOAL]
    remark = f"{INFERRED}: {', '.join(inferred)}" if inferred else ""
    return replace(
        task,
        covers=tuple(dict.fromkeys([*task.covers, *work, *cited.unknown, *inferred])),
        references=tuple(dict.fromkeys([*task.references, *background])),
        objective="\n".join(filter(None, [task.objective, remark])),
    )


def _left_out(plan: Plan) -> Iterator[str]:
    gaps = uncovered(plan)
    needed = Counter(element.own_id for element in plan.elements if element.needs_work)
    requirements, passages = (
        f"the design's {count(needed[True], 'requirement')}",
        count(needed[False], "passage"),
    )
    uncited = [element for element in gaps if element.own_id]
    alike = _look_alikes(plan.tasks, uncited)
    if missing := [element.id for element in uncited if element.id not in alike]:
        yield f"Left out: no task cites or resembles {len(missing):,} of {requirements}: {listing(missing, 30)}."
    if hints := [f"{element_id} (see {task_id})" for element_id, task_id in alike.items()]:
        yield f"Not cited, though a task resembles {len(hints):,} of {requirements}: {listing(hints, 30)}."
    if needed[True] and not uncited:
        yield f"Tasks cite all of {requirements}."
    if sections := Counter(excerpt(" ".join(e.section[-1:]) or e.document, 50) for e in gaps if not e.own_id):
        places = listing([f"{title} ({gap})" for title, gap in sections.most_common()], 10)
        yield f"Not linked to any task: {sections.total():,} of {passages} with no id, under: {places}."


def _doubts(tasks: Sequence[Task], cited: Mapping[str, Citations]) -> Iterator[str]:
    if unknown := [
        f"{label} ({id_})" for id_, each in cited.items() for label in dict.fromkeys(each.unknown)
    ]:
        yield f"Cited, but not in the design: {listing(unknown, 20)}."
    if foreign := {label: None for each in cited.values() for label in each.foreign}:
        yield f"The design has no ids like {listing([*foreign])}, which tasks cite. Is a document missing?"
    if blanket := [task.id for task in tasks if _cites_everything(_words(task))]:
        yield f"Citing all requirements at once covers none of them: {listing(blanket)}."


def _is_demoted(old: Element, fresh: Element) -> bool:
    if not (fresh.own_id and fresh.needs_work):
        return False
    reclassed = old.kind is not fresh.kind or old.same_as not in {None, fresh.same_as}
    return not old.needs_work or (fresh.kind is Kind.REQUIREMENT and reclassed)


def _with_class(fresh: Element, old: Element) -> Element:
    if fresh.own_id and not fresh.needs_work and old.text.split() != fresh.text.split():
        return fresh  # The design has withdrawn it since.
    return replace(
        fresh, kind=old.kind, needs_work=old.needs_work, same_as=old.same_as, applies_to=old.applies_to
    )


def _cites_everything(text: str) -> bool:
    return bool(_BLANKET.search(text))


def _spans(text: str) -> Iterator[tuple[str, str, bool]]:
    """Ids with letters count anywhere, and bare numbers only after the word "requirement"."""
    for found in _LIST.finditer(text):
        yield from ((first, last, True) for first, last in _ranges(_ASIDE.sub("", found[1])))
    for found in _RUN.finditer(text):
        yield from ((first, last, False) for first, last in _ranges(found[0]))


def _ranges(text: str) -> list[tuple[str, str]]:
    ranges: list[tuple[str, str]] = []
    end = 0
    for found in _ID.finditer(text):
        label, gap, end = found[0], text[end : found.start()], found.end()
        is_range = bool(ranges and re.fullmatch(_TO, gap))
        if ranges and label[0].isdecimal() and (is_range or gap == "/"):
            label = _completed(label, ranges[-1][1])
        if is_range:
            ranges[-1] = ranges[-1][0], label
        else:
            ranges.append((label, label))
    return ranges


def _completed(short: str, before: str) -> str:
    """The 004 of FR-001/004, or the 5 of 1.1-5, takes the rest from the id before it."""
    if "." in before and "." not in short:
        return f"{before.rpartition('.')[0]}.{short}"
    return _series(before) + short


def _key(label: str) -> str:
    """Equal for FR-007, FR7 and fr_7."""
    return re.sub(r"[-_ ]|(?<![0-9])0+(?=[0-9])", "", label.upper())


def _series(label: str) -> str:
    return re.split(r"[0-9]", label, maxsplit=1)[0]


def _plain_links(tasks: Sequence[Task], elements: Sequence[Element]) -> Mapping[str, list[str]]:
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


def _look_alikes(tasks: Sequence[Task], elements: Sequence[Element]) -> Mapping[str, str]:
    """For each element, the task that shares most of its rare words, if any. It is a hint, never a link."""
    users: dict[str, list[str]] = defaultdict(list)
    for task in tasks:
        for word in subjects(f"{task.title} {task.objective}"):
            users[word].append(task.id)
    found = {}
    for element in elements:
        words = sorted(subjects(element.text.partition("\n#")[0]) - subjects(f"{element.id} requirement"))
        weights = {word: rarity(len(users[word]) or 1) for word in words}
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
    return [f"{route.method} {_PARAMETER.sub('*', route.path)}" for route in route_mentions(text)]


def _names(text: str) -> list[str]:
    return [f"name {name.replace('_', '').lower()}" for name in _NAME.findall(text)]


def _files(text: str) -> list[str]:
    return [f"file {file_key(path)}" for path in paths_in(text) if not is_exempt(path)]
