"""Writes and reads interfaces as a Markdown list, with each definition in a fenced block under its name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from plans.domain.plan import Interface, Plan
from plans.formats.checklist import ChecklistLine
from plans.formats.markdown_values import atom, from_code, from_inline, from_list, id_list
from plans.text.markdown import blocks, fence_for, inline

LEGEND = (
    "Builders cannot see each other's work, so make and call each of these exactly as it is written. "
    "“Assumed” marks a shape that the design leaves open."
)

_NAME = r"(`[^`]++`|[^\s`]*)"
_HEAD = re.compile(rf"{_NAME}( \(assumed\))?: made by (no task|{_NAME})(?:, used by .*)?")
_DEFINITION = "Definition: "


def users_by_name(plan: Plan) -> Mapping[str, list[str]]:
    users = defaultdict(list)
    for task in plan.tasks:
        for name in task.uses:
            users[name].append(task.id)
    return users


def interface_list(plan: Plan, interfaces: Iterable[Interface]) -> str:
    users = users_by_name(plan)
    items = [_item(interface, users[interface.name]) for interface in interfaces]
    return blocks(LEGEND, *items) if items else ""


def _item(interface: Interface, users: Sequence[str]) -> str:
    maker = id_list([interface.made_by]) if interface.made_by else "no task"
    head = f"- {atom(interface.name)}{' (assumed)' * interface.assumed}: made by {maker}"
    text, fence = interface.definition, fence_for(interface.definition)
    if not text:
        lines = []
    elif re.sub(r"[\n\t]", "", text).isprintable():
        lines = [fence, *text.split("\n"), fence]
    else:
        # A fenced block has no escapes, so it would not give these characters back.
        lines = [f"- {_DEFINITION}{inline(text)}"]
    used = f", used by {id_list(users)}" if users else ""
    return "\n".join([head + used, *(line and f"  {line}" for line in lines)])


def read_interfaces(lines: Sequence[ChecklistLine], text: str) -> tuple[list[Interface], list[ChecklistLine]]:
    """With the lines that belong to none. `text` is their file, which still has the blank lines and tabs."""
    items: list[tuple[re.Match[str], list[ChecklistLine]]] = []
    rest = []
    for line in lines:
        if line.is_item and not line.indent and (head := _HEAD.fullmatch(line.words)):
            items.append((head, []))
        elif items and (line.fenced or line.words.startswith(_DEFINITION)):
            items[-1][1].append(line)
        elif line.text != LEGEND:
            rest.append(line)
    rows = text.split("\n")
    interfaces = [
        Interface(
            name=from_code(head[1]),
            definition=_definition(body, rows),
            made_by="" if head[3] == "no task" else "".join(from_list(head[3])),
            assumed=bool(head[2]),
        )
        for head, body in items
    ]
    return interfaces, rest


def _definition(body: Sequence[ChecklistLine], rows: Sequence[str]) -> str:
    if not body:
        return ""
    if not body[0].fenced:
        return from_inline(body[0].words.removeprefix(_DEFINITION))
    margin = " " * body[0].indent
    return "\n".join(row.removeprefix(margin) for row in rows[body[0].number : body[-1].number - 1])
