"""Adds a question for each document that the design cites but does not include. Every engine uses this."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from plans.domain.design import Design
from plans.domain.ids import next_label
from plans.domain.plan import Question
from plans.planning.phrases import phrases_for
from plans.text.markdown import prose_and_code

_MOST_ASKED_APART = 3
_SUFFIX = re.compile(r"\.(?:md|markdown|rst|adoc|pdf|docx)", re.IGNORECASE | re.ASCII)
_NAME = rf"(?<![\w./%:-])([\w./%-]{{1,200}}{_SUFFIX.pattern})(?![\w/-])"
_LINKED = re.compile(rf"\]\(<?{_NAME}", re.IGNORECASE | re.ASCII)
_POINTED_AT = re.compile(
    r"(?:\b(?:see(?: also)?|per|refer to|according to|based on|follows?"
    r"|(?:defined|described|detailed|documented|given|listed|specified|set out|is|are) in)\b|详见|参见|参照)"
    rf"[\s:：]*(?:the )?[`*\"“(]*{_NAME}",
    re.IGNORECASE | re.ASCII,
)
# Every repository has these, and no design rests on them.
_HOUSEKEEPING = {"readme", "changelog", "contributing", "license", "code_of_conduct", "agents", "claude"}


def with_missing_documents(known: Sequence[Question], design: Design) -> tuple[Question, ...]:
    present = {_stem(document.name) for document in design.documents} | _HOUSEKEEPING
    names: dict[str, str] = {}
    citing = defaultdict(list)
    for element in design.elements:
        for name in _cited_in(element.text):
            if _stem(name) not in present:
                citing[names.setdefault(_stem(name), name)].append(element.id)
    say, questions = phrases_for(element.text for element in design.elements), list(known)
    for missing in [list(citing)] if len(citing) > _MOST_ASKED_APART else [[name] for name in citing]:
        questions.append(
            Question(
                id=next_label("Q", (question.id for question in questions)),
                text=say("missing_document", names=say.series(f"`{name}`" for name in missing)),
                assumption=say("assume_not_needed"),
                elements=tuple(dict.fromkeys(id_ for name in missing for id_ in citing[name])),
            )
        )
    return tuple(questions)


def _cited_in(text: str) -> Iterator[str]:
    if not _SUFFIX.search(text):
        return
    prose = "\n".join(part for part in prose_and_code(text) if isinstance(part, str))
    for pattern in (_LINKED, _POINTED_AT):
        yield from (unquote(name).removeprefix("./") for name in pattern.findall(prose))


def _stem(name: str) -> str:
    """A name without its folder and suffix, since an upload may have lost the one and changed the other."""
    return PurePosixPath(name).stem.casefold()
