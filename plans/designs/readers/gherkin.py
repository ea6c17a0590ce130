"""A .feature file as Markdown. Each scenario is a requirement, and its steps are the criterion."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, cast

from gherkin.errors import ParserError
from gherkin.parser import Parser
from gherkin.parser_types import Feature, Rule, Scenario, Step, TableRow

from plans.designs.readers.prose import Conversion, left_out, table_lines
from plans.designs.sizes import check_element_count, check_text_size
from plans.errors import BadInput
from plans.limits import Limits
from plans.text.decoding import decode
from plans.text.markdown import fence_for
from plans.text.phrases import excerpt

_COST_OF_A_LINE = 8
"""In elements of markup."""


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    text = decode(name, content)
    check_text_size(name, len(text), limits)
    check_element_count(name, _COST_OF_A_LINE * text.count("\n") + text.count("|") + text.count("@"), limits)
    try:
        document = Parser().parse(text)
    except ParserError as error:
        cause = excerpt(str(error).removeprefix("Parser errors:\n").partition("\n")[0], 300)
        raise BadInput(f"{name} is not valid Gherkin, at (line:column) {cause}. Mend that line.") from None
    if not (feature := document.get("feature")):
        raise BadInput(f"{name} is without a feature. Begin it with a line such as 'Feature: Refunds'.")
    lines, size = [], 0
    for line in _lines(feature, f"# {feature['name']}", []):
        # Every scenario repeats the background, so the text can far outgrow the file.
        check_text_size(name, size := size + len(line), limits)
        lines.append(line)
    comments = Counter(comment=len(document["comments"]))
    return Conversion("\n".join(lines).strip() + "\n", left_out(name, comments))


def _lines(group: Feature | Rule, heading: str, background: Sequence[str]) -> Iterator[str]:
    yield from [heading, "", *_description(group["description"])]
    for child in group["children"]:
        [(kind, part)] = cast("dict[str, Any]", child).items()
        if kind == "background":
            yield from _description(part["description"])
            background = [*background, "\n".join(_steps(part["steps"]))]
        elif kind == "rule":
            yield from _lines(part, f"## {part['keyword']}: {part['name']}", background)
        else:
            yield from _scenario(part, background)


def _scenario(scenario: Scenario, background: Sequence[str]) -> Iterator[str]:
    name = scenario["name"] or f"Scenario at line {scenario['location']['line']}"
    yield from [f"### Requirement: {name}", "", *_description(scenario["description"])]
    if tags := [tag["name"] for tag in scenario["tags"]]:
        yield from [f"Tags: {' '.join(tags)}", ""]
    yield from [f"#### Scenario: {name}", "", *background, *_steps(scenario["steps"]), ""]
    for examples in scenario["examples"]:
        if header := examples.get("tableHeader"):
            yield from [*_table([header, *examples["tableBody"]]), ""]


def _steps(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        keyword = step["keyword"].strip("* ").upper()
        yield f"- **{keyword}** {_escaped(step['text'])}" if keyword else f"- {_escaped(step['text'])}"
        if table := step.get("dataTable"):
            yield from (f"  {line}" for line in _table(table["rows"]))
        if quoted := step.get("docString"):
            yield from (f"  {line}" for line in _fenced(quoted["content"]))


def _table(rows: Sequence[TableRow]) -> list[str]:
    """As code, since a row of sample data may open with what looks like an id."""
    return _fenced("\n".join(table_lines([[cell["value"] for cell in row["cells"]] for row in rows])))


def _fenced(text: str) -> list[str]:
    return [fence_for(text), *text.split("\n"), fence_for(text)]


def _description(text: str) -> list[str]:
    return [*(_escaped(line.strip()) for line in text.split("\n")), ""] if text.strip() else []


def _escaped(text: str) -> str:
    """Gherkin's words are no markup, and a stray comment or fence would hide the scenarios after it."""
    return text.replace("<!--", "&lt;!--").replace("```", r"\`\`\`").replace("~~", r"\~\~")
