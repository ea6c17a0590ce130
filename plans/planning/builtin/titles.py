"""A task's title: an order that says what to build."""

import re

from plans.planning.builtin.clauses import is_order, order_in, shortened, wish_in, without_id
from plans.planning.builtin.code import routes_in
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.prose import labelled, name_in, read
from plans.planning.builtin.topics import Role, names_a_part
from plans.planning.builtin.vocabulary import only, says, words
from plans.planning.builtin.work import Work
from plans.planning.phrases import Phrases

LONGEST = 100


def title_of(work: Work, say: Phrases) -> str:
    if not work.names:
        return _unnamed(work, say)
    name = say.series(work.names)
    if work.extends and work.extends.names != work.names and work.extends.role is Role.PART:
        return say("extend", part=_bare(say.series(work.extends.names)), feature=in_sentence(name))
    title = _named(work, name, say)
    room = LONGEST - len(title) - 2
    if work.extends or (work.role is Role.PART and len(work.names) == 1 and not is_order(name)):
        if gist := _gist(work, room, say):
            return say("with_gist", title=title, gist=gist)
    return say("continued", title=title) if work.extends else title


def in_sentence(name: str) -> str:
    """A heading without its capitals, but for those of acronyms and identifiers."""
    return re.sub(
        r"(?<![\w`./-])[A-Z][a-z]+(?![\w`.])|(?<=[a-z][/-])[A-Z][a-z]+\b", lambda word: word[0].lower(), name
    )


def _named(work: Work, name: str, say: Phrases) -> str:
    if work.role in {Role.OUTCOME, Role.ASPECT}:
        is_standard = work.role is Role.OUTCOME or says("quality", name)
        return say("meet" if is_standard else "implement", name=in_sentence(name))
    if is_order(name):
        return name[0].upper() + in_sentence(name)[1:]
    if work.role is Role.ROLLOUT:
        return say("work_through" if says("checklist", name) else "prepare", name=in_sentence(name))
    if work.layer is Layer.DOCS:
        return say("write", name=in_sentence(name))
    if work.role is Role.STORY:
        return say("deliver", name=in_sentence(name))
    if work.role is not Role.PART:
        return say("implement", name=in_sentence(name))
    if (
        len(work.names) == 1
        and says("changed", *work.path[-1:])
        and not says("writes", work.path[-1].partition("(")[2][:4])
    ):
        return say("update", name=_bare(name))
    if work.layer is Layer.DATA:
        return say("define", name=say.series(map(_bare, work.names)))
    return say("build", name=name) if names_a_part(name) else say("implement", name=in_sentence(name))


def _bare(name: str) -> str:
    return " ".join(words("changed").sub("", name).split()) or name


def _gist(work: Work, room: int, say: Phrases) -> str:
    """The first duties that the design gives a part or, failing those, the features that it serves."""
    if work.layer is Layer.DATA and not work.extends:
        return ""
    duties = []
    for element in work.elements:
        if element.own_id:
            duties.append(order_in(element, room))
        else:
            duties += [_duty(s.text, room) for s in read(element.text).statements if not s.is_aside]
    features = [
        name_in(heading) for element in work.joined if element.own_id for heading in element.section[-2:]
    ]
    features = [in_sentence(name) for name in features if not only("facet", name)]
    found = [duty for duty in duties[:3] if duty] or list(dict.fromkeys(features)) or routes_in(work.elements)
    found = [_lower(text) for text in found[:2]]
    both = say("and_also").join(found)
    return both if len(both) <= room else next((text for text in found if len(text) <= room), "")


def _duty(text: str, room: int) -> str:
    label, rest = labelled(text)
    if label and not says("purpose", label):
        return shortened(label, room) if not only("facet", label) else ""
    is_prose = rest.endswith((".", "。")) and not label and not is_order(rest)
    return "" if is_prose else shortened(rest, room)


def _lower(text: str) -> str:
    return text[0].lower() + text[1:] if re.match(r"[A-Z][a-z]+\b", text) else text


def _unnamed(work: Work, say: Phrases) -> str:
    if work.role is Role.OUTCOME:
        return say("meet", name=say("outcomes"))
    wishes = (wish_in(element, LONGEST) for element in (*work.notes[:2], work.elements[0]))
    if wish := next(filter(None, wishes), ""):
        return wish
    orders = [order for element in work.elements[:4] if (order := order_in(element, LONGEST))]
    if len(orders) > 1 and len(both := say("and_also").join([orders[0], _lower(orders[1])])) <= LONGEST:
        return both
    if orders:
        return orders[0]
    statements = (without_id(s.whole) for element in work.elements for s in read(element.text).statements)
    subject = next(filter(None, (shortened(text, LONGEST - 12) for text in statements)), "")
    return say("implement_that", text=subject) if subject else say("implement", name=source_of(work, say))


def source_of(work: Work, say: Phrases) -> str:
    """Where the design describes the work."""
    first = work.elements[0]
    if not first.lines:
        return first.id
    ends = [
        element.lines[1]
        for element in work.elements
        if element.lines
        and element.section[: len(first.section) - 1] == first.section[:-1]
        and element.document == first.document
    ]
    return say("source", document=first.document, first=first.lines[0], last=max(ends))
