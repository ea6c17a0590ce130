"""A task's title: an order that says what to build."""

import re
from collections.abc import Iterable, Sequence
from textwrap import shorten

from plans.domain.design import Element
from plans.domain.paths import paths_in
from plans.planning.builtin.clauses import (
    LONGEST,
    as_order,
    claim_in,
    deed_in,
    is_order,
    order_in,
    shortened,
    wish_in,
    without_id,
)
from plans.planning.builtin.code import entities_in, functions_in, routes_in, tables_in, types_in
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.outline import names_a_part
from plans.planning.builtin.prose import bare, labelled, name_in, own_heading, read
from plans.planning.builtin.topics import Role
from plans.planning.builtin.vocabulary import TOOLS, only, says, words
from plans.planning.builtin.work import Work
from plans.planning.phrases import Phrases

_SUBJECT_AND_VERB = re.compile(r"(?:The \w+ |\w+ )[a-z]+s ")
_CAPITALISED = re.compile(r"(?<![\w`./-])[A-Z][a-z]+(?![\w`.])|(?<=[a-z][/-])[A-Z][a-z]+\b")


def title_of(work: Work, say: Phrases, *, exists: bool = False) -> str:
    """`exists` is for work on a part that the repository has already."""
    if not work.names:
        return _unnamed(work, say)
    name = say.series(work.names)
    if (
        (tables := tables_in(work.elements))
        and only("data", words("facet").sub("", name))
        and len(tables) < 5
    ):
        return say(
            "create_tables" if tables[1:] else "create_table", names=say.series(f"`{t}`" for t in tables)
        )
    host = work.extends
    if (
        host
        and host.names
        and host.names != work.names
        and names_a_part(host.names[0])
        and not is_order(name)
    ):
        return say("extend", part=bare(host.names[0]), feature=in_sentence(name, say))
    title = _named(work, name, say)
    if exists and not is_order(name):
        title = say("update", name=bare(name) if names_a_part(name) else in_sentence(name, say))
    if gist := _fitted(_gists(work, say), LONGEST - len(title) - 2, say):
        return say("with_gist", title=title, gist=gist)
    return say("continued", title=title) if host and host.names == work.names else title


def in_sentence(name: str, say: Phrases) -> str:
    """An English heading without its capitals, but for those of products, acronyms and identifiers."""
    if say.language != "en":
        return name
    return _CAPITALISED.sub(lambda word: word[0] if TOOLS.fullmatch(word[0]) else word[0].lower(), name)


def _named(work: Work, name: str, say: Phrases) -> str:
    phrase = in_sentence(name, say)
    if order := as_order(phrase):
        return order[0].upper() + order[1:]
    if work.role is Role.PART and len(work.names) == 1 and says("changed", *work.path[-1].split()[-1:]):
        return say(
            "update" if bare(name) != name or "new" not in work.path[-1].lower() else "build",
            name=bare(name),
        )
    if work.role is Role.PART and (len(work.names) > 1 or names_a_part(name)):
        return say("define" if work.layer is Layer.DATA else "build", name=say.series(map(bare, work.names)))
    return say(_verb(work, name), name=name if work.role is Role.STORY else phrase)


def _verb(work: Work, name: str) -> str:
    if work.role is Role.ROLLOUT:
        return "work_through" if says("checklist", name) else "prepare"
    if work.role is Role.OUTCOME:
        return "meet"
    if work.layer is Layer.QUALITY:
        return "implement" if says("handling", name) else "address"
    if work.layer is Layer.DOCS:
        return "write"
    if work.role is Role.STORY:
        return "deliver"
    return "define" if work.layer is Layer.DATA and work.role is Role.PART else "implement"


def _gists(work: Work, say: Phrases) -> list[str]:
    """What may follow the name, to say what the thing is for."""
    name = " ".join(work.names)
    if work.role is Role.ASPECT:
        headings = _headings(work.elements, work, say)
        return [heading for heading in headings if name.casefold() not in heading.casefold()]
    if work.role is not Role.PART:
        return [order_in(element) for element in work.elements] if work.extends else []
    if len(work.names) > 1 or is_order(name):
        return []
    if work.layer is Layer.DATA:
        declared = [f"`{kind}`" for kind in types_in(work.elements)] or entities_in(work.elements)
        return [] if names_a_part(name) or not declared else [say.some(declared, LONGEST // 2)]
    features = _headings((element for element in work.joined if element.own_id), work, say)
    return _duties(work.elements, name) or features or [r for r in routes_in(work.elements) if r not in name]


def _headings(elements: Iterable[Element], work: Work, say: Phrases) -> list[str]:
    """The innermost telling heading of each passage."""
    found = []
    for element in elements:
        names = [name for heading in element.section[1:] if not only("facet", name := name_in(heading))]
        found += [
            name for name in names[-1:] if name not in work.names and not says("outcome", *element.section)
        ]
    return [in_sentence(name, say) for name in found]


def _duties(elements: Sequence[Element], name: str) -> list[str]:
    """A stated purpose or, failing that, the first things that the part is said to do."""
    statements = [s for element in elements for s in read(element.text).statements if not s.is_aside][:4]
    duties = []
    for statement in statements:
        label, rest = labelled(statement.text)
        if says("purpose", label) and len(rest) <= LONGEST * 2 // 3:
            return [rest.rstrip(".。")]
        is_fragment = not rest.endswith((".", "。")) and not says("finite", rest)
        if not label and (is_order(rest) or (is_fragment and (names_a_part(name) or len(rest) < 50))):
            duties.append(shortened(rest, LONGEST))
        elif not label:
            duties.append(shortened(deed_in(rest, name), LONGEST))
    return [duty for duty in duties if duty and not paths_in(duty)]


def _fitted(texts: Sequence[str], room: int, say: Phrases) -> str:
    """The first two texts, or one, or none."""
    found = [_lower(text) for text in dict.fromkeys(texts) if text][:2]
    both = say("and_also").join(found)
    return both if len(both) <= room else next(filter(None, (shortened(text, room) for text in found)), "")


def _lower(text: str) -> str:
    is_word = re.match(r"(?:An?|The) |[A-Z][a-z]+(?:-|$| (?!and [A-Z])[^A-Z])", text) and not TOOLS.match(
        text
    )
    return text[0].lower() + text[1:] if is_word else text


def _unnamed(work: Work, say: Phrases) -> str:
    elements = work.elements
    if work.role is Role.OUTCOME:
        return say("meet", name=say("outcomes"))
    wishes = [wish_in(element) for element in (work.notes[:2] if not work.extends else ())]
    orders = [step_for(element, say) for element in elements[:4]]
    if title := next(filter(None, wishes), "") or _fitted(orders, LONGEST, say):
        return title[0].upper() + title[1:]
    labels = [labelled(s.text)[0] for element in elements for s in read(element.text).statements]
    if labels[1:] and all(labels) and not any(element.own_id for element in elements):
        return say("implement", name=say.some([in_sentence(label, say) for label in labels], LONGEST - 12))
    if declared := routes_in(elements) or types_in(elements) or functions_in(elements):
        return say("build", name=say.series(f"`{name}`" for name in declared[:2]))
    # "This is adjusted later" says nothing once it is taken from its place.
    plain = [e for e in elements if e.own_id or not words("points_back").match(claim_in(e))]
    if not plain:
        return say("address", name=work.source(say))
    claims = (_claimed(element, say) for element in plain)
    return next(filter(None, claims), "") or _by_its_opening(elements[0], say)


def _by_its_opening(element: Element, say: Phrases) -> str:
    """For a passage with no clause that fits a title."""
    title = say("implement", name=element.id if element.own_id else say("passage", id=element.id))
    opening = next((without_id(statement.text) for statement in read(element.text).statements), "")
    gist = shorten(opening.replace("`", ""), LONGEST - len(title) - 2, placeholder="…").removeprefix("…")
    return say("with_gist", title=title, gist=gist) if gist else title


def step_for(element: Element, say: Phrases) -> str:
    """One passage as an order: by its own heading where it has one, else by what it asks for."""
    name = in_sentence(own_heading(element.text), say)
    if name and says("removed", *element.section[-1:]):
        return say("remove", name=name)
    if name and not says("finite", name) and not only("facet", name):
        return name[0].upper() + name[1:] if is_order(name) else say("implement", name=name)
    return wish_in(element) or order_in(element) or (_claimed(element, say) if element.own_id else "")


def _claimed(element: Element, say: Phrases) -> str:
    claim = claim_in(element)
    is_sentence = say.language == "en" and (
        says("finite", claim) or _SUBJECT_AND_VERB.match(claim) or element.text.rstrip().endswith(".")
    )
    return claim and say("ensure" if is_sentence else "implement_that", text=_lower(claim))
