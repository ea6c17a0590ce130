"""The words of a pull request. Forges act on what they read there, so the plan's text is made inert first."""

import re

from plans.builder.project import Assignment, Json
from plans.domain.proof import CommandResult, Proof
from plans.text.markdown import blocks, bullets, code, inline, quote, section
from plans.text.phrases import count, excerpt

BREAK = "\N{ZERO WIDTH SPACE}"
_MOST_IN_SECTION = 12_000
"""Characters. Four such sections stay under GitHub's limit of 65,536."""

# Each alternative ends where a break takes the meaning away.
_ACTIVE = re.compile(
    r"""
      @(?=\S)                                       # a mention
    | [#!](?=\d)                                    # an issue or a pull request
    | ^[^\S\n]*(?=/)                                # a GitLab quick action
    | (?<![a-z])(?=clos|fix|resolv|implement|reopen)\w    # a keyword before a reference or a task's id
      (?=\w{0,12}\W{0,9}.{0,200}?(?:[#!]\d|https?:|\w-\d|\bP\d))
    | \[(?=(?:skip|no|ci|actions)[ _-]\w+\])        # an order to skip CI
    | \bskip(?=-checks:)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def inert(text: str) -> str:
    """Text that reads the same, but mentions nobody, closes nothing and gives no order.

    Code fences would not do. Titles and commit messages have none, and a squash can make a description into one.
    """
    return _ACTIVE.sub(rf"\g<0>{BREAK}", "\n".join(text.splitlines()))


def title_of(task: Assignment) -> str:
    return f"{task.id} {inert(excerpt(task.title, 100))}"


def description_of(task: Assignment, proof: Proof, note: str) -> str:
    return blocks(
        f"Closes {task.id}",
        section("Done when", _within_limit(bullets(map(_line, task.criteria)))),
        section("What the design says", _within_limit(blocks(*map(_element, task.design)))),
        _account(proof, note),
    )


def reply_of(proof: Proof, note: str) -> str:
    """A comment, for after requested changes. The description is left alone, since people may have edited it."""
    return blocks("Planner's agent has answered the requested changes.", _account(proof, note))


def _account(proof: Proof, note: str) -> str:
    checked = f"Run in a fresh checkout of {proof.commit}, which changes {count(len(proof.files), 'file')}:"
    return blocks(
        section("The agent's note", _within_limit(_quoted(note))),
        section("Proof", checked, _within_limit(bullets(map(_result, proof.commands)))),
    )


def _element(element: Json) -> str:
    source = element["source"] and f" ({_line(element['source'])})"
    return blocks(f"**{_line(element['id'])}**{source}", _quoted(element["text"]))


def _result(result: CommandResult) -> str:
    old = ", as it did before this task" * result.failed_before
    command = code(inert(" ".join(result.command.split())))
    return f"{command} exited with {result.exit} in {result.seconds:.1f} s{old}."


def _line(text: str) -> str:
    return inline(inert(" ".join(text.split())))


def _quoted(text: str) -> str:
    return quote("\n".join(inline(line.strip()) for line in inert(text).splitlines()))


def _within_limit(markdown: str) -> str:
    """It is cut between lines, so that no escape or code span is cut in two."""
    if len(markdown) <= _MOST_IN_SECTION:
        return markdown
    return blocks(
        markdown[:_MOST_IN_SECTION].rpartition("\n")[0], "The rest is on the task's page in Planner."
    )
