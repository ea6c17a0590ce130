"""The prompts, each a Markdown file here with `$name` where something is filled in."""

import re
from functools import cache
from importlib.resources import files
from string import Template


def prompt(name: str, /, **values: object) -> str:
    """A paragraph that is only an empty value is left out."""
    paragraphs = (Template(paragraph).substitute(values) for paragraph in _paragraphs(name))
    return "\n\n".join(filter(None, paragraphs))


@cache
def _paragraphs(name: str) -> list[str]:
    return re.split(r"\n{2,}", files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip())
