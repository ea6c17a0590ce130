"""Before 3.11.5, and so on Debian 12, Python's `re` matches too much with a possessive group such as `(?:ab?c)*+`.

With an atomic group, `(?>ab?c)*+`, every version gives the right match, in the same time and memory.
"""

import pkgutil
import re
from importlib import import_module

import pytest

import plans

TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<opens>\()|(?P<closes>\))", re.DOTALL)
POSSESSIVE = re.compile(r"(?:[*+?]|\{\d*,?\d*\})\+")


def misread_groups(pattern):
    starts = []
    for token in TOKEN.finditer(pattern):
        if token["opens"]:
            starts.append(token.start())
        elif token["closes"]:
            group = pattern[starts.pop() : token.end()]
            if POSSESSIVE.match(pattern, token.end()) and not group.startswith("(?>"):
                yield group


def patterns_in(value):
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        yield value.pattern
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from patterns_in(each)


@pytest.mark.parametrize(
    ("pattern", "groups"),
    [("x(?:ab?c)*+", ["(?:ab?c)"]), ("((a)|[)]){1,9}+", ["((a)|[)])"]), (r"(?>ab?c)*+\)++[)]*+(a)+", [])],
)
def test_a_possessive_group_is_found(pattern, groups):
    assert list(misread_groups(pattern)) == groups


def test_every_possessive_group_is_atomic():
    modules = [import_module(each.name) for each in pkgutil.walk_packages(plans.__path__, "plans.")]
    patterns = {pattern: module.__name__ for module in modules for pattern in patterns_in(vars(module))}
    assert len(patterns) > 100
    assert {(name, group) for pattern, name in patterns.items() for group in misread_groups(pattern)} == set()
