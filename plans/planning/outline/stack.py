"""The technologies that a design names, and how its tests are run."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.design import Element, Kind
from plans.domain.test_contract import is_test_file
from plans.planning.grounding import Codebase
from plans.planning.grounding.codebase import real_stack
from plans.planning.outline.files import mentions_in, spoken_of
from plans.planning.outline.prose import read
from plans.planning.outline.vocabulary import LANGUAGE_NAMES, LANGUAGES, TOOLS, Language, says

_COMMAND = re.compile(
    r"(?:^|`)((?:(?:npm|pnpm|yarn|bun)(?: run)? test|(?:make|mvn|cargo|dotnet|\./gradlew) test|go test \./\.\.\."
    r"|(?:uv run |poetry run |python -m )?pytest|python manage\.py test))(?:`|$)",
    re.MULTILINE,
)
_SAID_OUTRIGHT = 20
"""A language that the stack section names outweighs this many code blocks, which may be only a notation."""


@dataclass(frozen=True)
class Stack:
    names: tuple[str, ...]
    test_command: str
    manifest: str
    has_tests: bool
    """Whether the design shows that a test framework is in place."""


def stack_of(elements: Sequence[Element], codebase: Codebase | None = None) -> Stack:
    """What the repository shows counts before what the design says."""
    stack = _as_designed(elements)
    if codebase is None:
        return stack
    return replace(
        stack,
        names=real_stack(stack.names, codebase),
        test_command=codebase.test_command or stack.test_command,
        has_tests=bool(codebase.test_command or codebase.layout.tests),
    )


def _as_designed(elements: Sequence[Element]) -> Stack:
    chosen = [element for element in elements if element.kind is not Kind.NON_GOAL]
    text = "\n".join(element.text for element in chosen)
    languages = _languages(chosen)
    command = _COMMAND.search("\n".join(line for line in text.split("\n") if "test" in line))
    # A tool that only the background names, and once, is a comparison and no choice.
    meant = (
        e
        for e in chosen
        if e.kind is not Kind.CONTEXT or says("stack", *e.section) or not says("background", *e.section)
    )
    named = set(TOOLS.findall("\n".join(element.text for element in meant)))
    tools = [tool for tool, times in Counter(TOOLS.findall(text)).items() if times > 1 or tool in named]
    return Stack(
        names=(*(language.name for language in languages), *tools),
        test_command=command[1] if command else languages[0].command if languages else "",
        manifest=languages[0].manifest if languages else "",
        has_tests=any(map(_shows_tests, chosen)),
    )


def _languages(elements: Sequence[Element]) -> list[Language]:
    votes: Counter[Language] = Counter()
    for element in elements:
        marks = [
            block.info.partition(" ")[0]
            for block in (read(element.text).blocks if "```" in element.text else ())
        ]
        marks += [mention.path.rpartition(".")[2] for mention in mentions_in(element.text)] * 3
        marks += [path.rpartition(".")[2] for path in spoken_of(element.text)]
        votes.update(language for mark in marks for language in LANGUAGES if mark in language.marks)
    outright = "\n".join(element.text for element in elements if says("stack", *element.section[-2:]))
    everything = "\n".join(LANGUAGE_NAMES.findall("\n".join(element.text for element in elements)))
    for language in LANGUAGES:
        votes[language] += _SAID_OUTRIGHT * len(language.words.findall(outright))
        votes[language] += len(language.words.findall(everything))
    most = max(votes.values())
    return [language for language, count in votes.most_common() if count * 4 > most]


def _shows_tests(element: Element) -> bool:
    if "est" not in element.text and "テスト" not in element.text and "测试" not in element.text:
        return False
    changed = (m for m in mentions_in(element.text) if is_test_file(m.path) and not m.in_tree)
    return says("tested", element.text) or any(says("changed", mention.note) for mention in changed)
