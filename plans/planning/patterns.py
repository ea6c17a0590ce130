"""Finds the patterns that bear on a plan."""

import tomllib
from functools import cache
from importlib.resources import files

from plans.domain.patterns import Pattern


@cache
def starter_patterns() -> tuple[Pattern, ...]:
    """What a new team's library holds, and what the command line uses."""
    data = tomllib.loads((files("plans.planning") / "patterns.toml").read_text("utf-8"))
    return tuple(
        Pattern(entry["name"], tuple(entry["keywords"]), " ".join(entry["text"].split()))
        for entry in data["pattern"]
    )
