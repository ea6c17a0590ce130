"""Turns sections into work items. Requirements join the parts that implement them, and duplicates are merged."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import inf

from plans.domain.design import Element
from plans.domain.paths import file_key, is_exempt, paths_in
from plans.planning.outline.matching import SimilarityIndex, ranked
from plans.planning.outline.ownership import FileCatalogue, locate_by_subject, share_files
from plans.planning.outline.passages import (
    bare_name,
    folder_in,
    is_item,
    mentions_in,
    name_in,
    name_key,
    parse_passage,
    plain,
    resource_in,
)
from plans.planning.outline.sections import (
    Layer,
    SectionRole,
    WorkItem,
    index_of,
    is_numbered_requirement,
    layer_named,
    layer_of,
)
from plans.planning.outline.tasks import title_of
from plans.planning.outline.vocabulary import says, words

_SERVES = 0.27
"""How alike a section and a part must be. A wrong link misleads more than a task of its own does."""
_MOST_SMALL = 5
"""How many routes or types share a task."""
_USUAL_MOST = 40
_CHARACTERS_FOR_EACH = 1500
"""A longer design may have one more piece of work for each so many characters."""

_ID = re.compile(r"(?<![\w.-])[A-Z]{1,6}[-_]?\d+(?:\.\d+)*[a-z]?", re.ASCII)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NUMBERS = re.compile(r"[\s:：|*_]*((?:\d[\d.]*[\s,、]*)+)")
_DOER = re.compile(r"\b(?:the|THE|The) ([\w`]+(?: [\w`]+){0,3}) (?:SHALL|MUST|SHOULD)\b")


def gather(
    sections: Sequence[WorkItem], elements: Sequence[Element], catalogue: FileCatalogue
) -> list[WorkItem]:
    """Work items that cover each element once. Sections of tests, and surveys of the whole, are left out."""

    def having(*roles: SectionRole) -> list[WorkItem]:
        return [_described(work) for section in sections if section.role in roles for work in _jobs(section)]

    parts = _merged(_merged(having(SectionRole.PART), _same_name), _same_resource, most=_MOST_SMALL)
    features = _without_cited(having(SectionRole.FEATURE), _citations(parts, elements))
    works = parts + _unserved([feature for feature in features if not _is_story(feature)], parts)
    works += _unserved([*filter(_is_story, features), *having(SectionRole.DETAIL)], works)
    share_files(works, catalogue)
    works = _merged(works, lambda work: _same_file(work, catalogue))
    if catalogue.codebase:
        locate_by_subject(works, catalogue.codebase)
    most = max(_USUAL_MOST, sum(len(element.text) for element in elements) // _CHARACTERS_FOR_EACH)
    return _folded([*works, *having(SectionRole.ASPECT, SectionRole.ROLLOUT)], most)


def _jobs(section: WorkItem) -> Iterator[WorkItem]:
    """A section is one job. Under a heading such as "Requirements", each listed item is a job of its own."""
    is_list = section.role in {SectionRole.PART, SectionRole.FEATURE} and not section.names
    if not is_list or any(map(is_numbered_requirement, section.path[-1:])):
        yield section
        return
    items = [element for element in section.elements if element.own_id or is_item(element.text)]
    listed = {element.id for element in items}
    if prose := [element for element in section.elements if element.id not in listed]:
        yield replace(section, elements=prose)
    for item in items:
        yield replace(section, elements=[item], names=[], notes=[], joined=[], after=[])


def _described(work: WorkItem) -> WorkItem:
    """With the files that its own passages give it, and its layer."""
    heading = work.path[-1] if work.path else ""
    passages = () if work.role is SectionRole.FEATURE else (*work.elements, *work.notes)
    named = (mention.path for each in passages for mention in mentions_in(each.text) if not mention.in_tree)
    work.files = list(dict.fromkeys([*paths_in(heading), *named])) or folder_in(name_in(heading))
    work.layer = layer_of(work)
    return work


def _merged(
    works: Iterable[WorkItem], key: Callable[[WorkItem], Hashable], *, most: float = inf
) -> list[WorkItem]:
    """Merges work items with the same key, up to `most` names in each. An item whose key is None stays apart."""
    merged, hosts = [], dict[Hashable, WorkItem]()
    for work in works:
        identity = key(work) or work
        if (host := hosts.get(identity)) and len(host.names) < most:
            if key is not _same_name:
                host.names = [*(host.names or [title_of(host)]), *(work.names or [title_of(work)])]
            host.absorb(work)
        else:
            hosts[identity] = work
            merged.append(work)
    return merged


def _same_name(work: WorkItem) -> Hashable:
    """The key for items with one name. A design often names a thing twice, as a component and as a data model."""
    name = words("part" if work.layer is Layer.DATA else "tier").sub("", bare_name(" ".join(work.names)))
    return (identity, work.rank) if (identity := name_key(name)) else None


def _same_resource(work: WorkItem) -> Hashable:
    """The routes of one resource go together, and so do the types of one section that have no file."""
    if work.names and (resource := resource_in(work.names[0])):
        return resource, work.rank
    is_type = work.layer is Layer.DATA and not work.files and len(work.path) > 1
    return (work.elements[0].document, work.path[:-1]) if is_type and says("data", work.path[-2]) else None


def _same_file(work: WorkItem, catalogue: FileCatalogue) -> Hashable:
    """The key for items that write the same file. As separate tasks they could not run in parallel anyway."""
    if not work.files or is_exempt(work.files[0]):
        return None
    return file_key(catalogue.in_full(work.files[0])), work.rank[:2]


def _folded(works: list[WorkItem], most: int) -> list[WorkItem]:
    """If there are more than `most` items, merges neighbours that have no file of their own."""
    loose = [work for work in works if not work.files]
    if len(works) <= most or not loose:
        return works
    room = max(most - (len(works) - len(loose)), most // 2)
    ordered = sorted(loose, key=lambda work: work.rank)
    size = -(-len(loose) // max(room - len({work.rank for work in loose}), 1))
    batch = {
        work: (rank, at // size)
        for rank, peers in groupby(ordered, lambda work: work.rank)
        for at, work in enumerate(peers)
    }
    return _merged(works, batch.get)


def _citations(parts: Sequence[WorkItem], elements: Sequence[Element]) -> Mapping[str, WorkItem]:
    """For each requirement, the first part that cites it, shares its table row, or is the subject of its SHALL."""
    by_name = {name_key(bare_name(name)): part for part in parts for name in part.names}
    labels: dict[str, WorkItem] = {}
    for part in sorted(parts, key=lambda part: part.layer is Layer.DATA):
        for label in _labels("\n".join(element.text for element in (*part.elements, *part.notes))):
            labels.setdefault(label, part)
    labels = dict(reversed(list(_in_tables(by_name, elements)))) | labels
    cited = {}
    for element in (element for element in elements if element.own_id):
        home = labels.get(element.id) or labels.get(element.id.rpartition(".")[0])
        doers = (by_name.get(name_key(doer)) for doer in _DOER.findall(element.text))
        if home := home or next(doers, None):
            cited[element.id] = home
    return cited


def _labels(text: str) -> list[str]:
    """Ids with letters count anywhere, and bare numbers only after the word "requirement"."""
    lists = (_NUMBERS.match(text, word.end()) for word in words("requirement").finditer(text))
    return [*_ID.findall(text), *(number for found in lists if found for number in _NUMBER.findall(found[1]))]


def _in_tables(
    by_name: Mapping[str, WorkItem], elements: Sequence[Element]
) -> Iterator[tuple[str, WorkItem]]:
    for element in elements:
        if "|" in element.text and says("requirement", element.text, *element.section[-1:]):
            for line in parse_passage(element.text).lines:
                cells = [plain(cell) for cell in line.split("|")]
                names = (name_key(name) for cell in cells for name in re.split("[,、]", cell))
                served = [by_name[name] for name in names if name and name in by_name]
                numbers = _NUMBER.findall(" ".join(filter(_NUMBERS.fullmatch, cells)))
                yield from ((label, part) for label in (*_labels(line), *numbers) for part in served)


def _without_cited(features: Sequence[WorkItem], cited: Mapping[str, WorkItem]) -> list[WorkItem]:
    """Moves each cited requirement to its part. If the part is full, the requirement's feature waits for it instead."""
    for feature in features:
        by_home = defaultdict(list)
        for element in feature.elements:
            by_home[cited.get(element.id)].append(element)
        for home, elements in by_home.items():
            if home and home.takes(elements, feature.notes):
                feature.elements = [e for e in feature.elements if cited.get(e.id) is not home]
            elif home:
                feature.after.append(home)
    return [feature for feature in features if feature.elements]


def _unserved(guests: Sequence[WorkItem], hosts: Sequence[WorkItem]) -> list[WorkItem]:
    """Adds each of `guests` to the item in `hosts` that it is about. Returns those that match none."""
    index = index_of(hosts if guests else ())
    return [guest for guest in guests if not _join(guest, index)]


def _is_story(work: WorkItem) -> bool:
    """Whether it is a user story. Its scenarios repeat the requirements, so it joins them where it can."""
    return bool(re.search(r"US-?\d", work.elements[0].id))


def _join(guest: WorkItem, index: SimilarityIndex[WorkItem]) -> bool:
    scores = index.scores(*guest.names, *(element.text for element in (*guest.notes, *guest.elements)))
    by_name = index.scores(*guest.names) if guest.names else scores
    is_story = _is_story(guest)
    needs_screen = layer_named(" ".join(guest.names)) is Layer.SCREEN and not is_story
    fits = {
        host: (score + by_name.get(host, 0)) / 2 * _fit(Layer.LOGIC if is_story else guest.layer, host.layer)
        for host, score in scores.items()
        if host.layer is Layer.SCREEN or not needs_screen
    }
    return any(host.takes(guest.elements, guest.notes) for host in ranked(fits, _SERVES)[:1])


def _fit(wanted: Layer, offered: Layer) -> float:
    """How well a part of one layer can serve a section of another."""
    if wanted is offered:
        return 1.2
    if {wanted, offered} & {Layer.DATA, Layer.DOCS}:
        return 0.4
    return 1.0 if offered is Layer.INTERFACE and wanted is Layer.LOGIC else 0.7
