"""Shares out the files of the design's trees and lists among the work."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from plans.domain.checks.workability import MOST_FILES
from plans.planning.builtin.catalogue import Catalogue, named_for
from plans.planning.builtin.files import Mention, mentions_in, spoken_of
from plans.planning.builtin.layers import Layer, layer_named
from plans.planning.builtin.locating import locate_by_name, locate_by_subject
from plans.planning.builtin.matching import Index, ranked, terms_of
from plans.planning.builtin.prose import bare, own_heading
from plans.planning.builtin.topics import Role
from plans.planning.builtin.vocabulary import words
from plans.planning.builtin.work import Work, index_of

_MOST_MATCHED = 4
_OWNS = 0.3
_CLOSE = 0.7
"""Of work that is about as alike as the best, that with the fewest files takes the next."""
_MAY_OWN = 0.12
"""Enough for a file that the design says must change, and for work that would otherwise have none."""


def share_files(works: Sequence[Work], catalogue: Catalogue) -> None:
    for work in works:
        if not work.files:
            named = (m for element in work.covered if element.own_id for m in mentions_in(element.text))
            work.files = [mention.path for mention in named]
    if catalogue.codebase:
        locate_by_name(works, catalogue.codebase)
    owned = {catalogue.in_full(file) for work in works for file in work.files}
    _give_spoken_of(works, owned, catalogue)
    free = [mention for mention in catalogue.sources() if catalogue.in_full(mention.path) not in owned]
    for give in (_give_namesakes, _give_layers):
        given = give(works, free)
        free = [mention for mention in free if mention.path not in given]
    owned |= _lend(works, free)
    index = index_of(work for work in works if not work.extends)
    for mention in free:
        if mention.path not in owned and (owner := _owner(mention, index)):
            owner.files.append(mention.path)
            owner.guessed = True
    if catalogue.codebase:
        locate_by_subject(works, catalogue.codebase)
    for work in works:
        if work.extends and not work.files:
            work.files, work.guessed = list(work.extends.files), work.extends.guessed


def share_with_aspects(works: Sequence[Work]) -> None:
    """Cross-cutting work changes the parts that it was found to be about."""
    for work in works:
        if work.layer is Layer.QUALITY and work.role is not Role.OUTCOME and not work.files:
            work.files = list(dict.fromkeys(other.files[0] for other in work.after if other.files))[
                :_MOST_MATCHED
            ]
            work.guessed = bool(work.files)


def _give_spoken_of(works: Sequence[Work], owned: set[str], catalogue: Catalogue) -> None:
    """Work with no file takes those that only its own passages name, and adds them to `owned`."""
    for work in works:
        if not work.files and not work.extends:
            spoken = dict.fromkeys(path for element in work.elements for path in spoken_of(element.text))
            work.files = [path for path in spoken if catalogue.in_full(path) not in owned][:_MOST_MATCHED]
            owned.update(map(catalogue.in_full, work.files))


def _give_namesakes(works: Sequence[Work], free: Sequence[Mention]) -> set[str]:
    """The Offer Engine is in `offer_engine.py`, or else in `offers/engine.py`."""
    called = defaultdict(list)
    for mention in free:
        name = named_for(mention.path)
        for terms in {terms_of(name), terms_of(f"{PurePosixPath(mention.path).parent.name} {name}")}:
            called[terms].append(mention.path)
    given = set()
    for work in works:
        if not work.files and not work.extends:
            found = (called.get(terms, ()) for name in work.names if (terms := terms_of(bare(name))))
            alone = (paths[0] for paths in found if len(paths) == 1)
            work.files = [p for p in alone if work.layer is not Layer.DATA or layer_named(p) is Layer.DATA]
            given.update(work.files)
    return given


def _give_layers(works: Sequence[Work], free: Sequence[Mention]) -> set[str]:
    """Where one part is all the data, or all the API, the few files of that layer are its own."""
    given = set()
    for layer in (Layer.DATA, Layer.INTERFACE):
        there = [work for work in works if work.layer is layer and not work.extends]
        if len(there) == 1 and there[0].role is Role.PART and not there[0].files:
            paths = [mention.path for mention in free if layer_named(mention.path) is layer]
            if 0 < len(paths) <= _MOST_MATCHED:
                there[0].files, there[0].guessed = paths, True
                given.update(paths)
    return given


def _owner(mention: Mention, index: Index[Work]) -> Work | None:
    layer = layer_named(mention.path)
    by_name = index.scores(named_for(mention.path))
    by_note = index.scores(mention.path.rpartition(".")[0], mention.note)
    scores = {
        work: (by_name.get(work, 0) + score) * (0.7 if work.layer is layer else 0.5)
        for work, score in by_note.items()
        if layer is work.layer or work.layer not in {Layer.DOCS, Layer.DATA} or by_name.get(work, 0) > _OWNS
        if layer is not Layer.DOCS or work.layer is not Layer.DATA
    }
    most = 1 if mention.path.endswith("/") else MOST_FILES // 2
    must_change = mention.is_changed or (mention.note and not mention.in_tree)
    like = ranked(scores, _MAY_OWN if must_change else _OWNS)
    close = [work for work in like[:4] if scores[work] >= scores[like[0]] * _CLOSE and len(work.files) < most]
    return min(close, key=lambda work: len(work.files), default=None)


def _lend(works: Sequence[Work], free: Sequence[Mention]) -> set[str]:
    """Work with no file takes the one that is most like it, and several features may share one."""
    index = Index(
        (mention.path, named_for(mention.path), [mention.path, mention.note])
        for mention in free
        if not mention.path.endswith("/") and layer_named(mention.path) is not Layer.DOCS
    )
    sides: dict[str, Layer] = {}
    for work in works:
        if not work.files and not work.extends and work.layer < Layer.QUALITY:
            # That both are a "module" or a "service" makes no two things alike.
            names = [words("part").sub(" ", name) for name in work.names]
            about = names or [own_heading(element.text) or element.text for element in work.elements]
            like = index.like(*about, least=_OWNS)[:1]
            like = [path for path in like if work.layer is not Layer.DATA or layer_named(path) is Layer.DATA]
            work.files = [path for path in like if sides.setdefault(path, work.layer) is work.layer]
            work.guessed = bool(work.files)
    return set(sides)
