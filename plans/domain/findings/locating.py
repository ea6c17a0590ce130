"""Finds a report's files among the plan's, where the report gives only a name, or a path on its own machine."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from plans.domain.findings.finding import Finding
from plans.domain.paths import file_key, is_safe


def located(findings: Sequence[Finding], planned_files: Iterable[str]) -> list[Finding]:
    """A file that could be more than one of the plan's is left as the report has it."""
    by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for path in planned_files:
        by_name[posixpath.basename(file_key(path))].setdefault(file_key(path), path)

    def in_plan(file: str) -> str:
        key = file_key(file)
        alike = by_name.get(posixpath.basename(key), {})
        if not is_safe(file):
            found = [
                path for planned, path in alike.items() if "/" in planned and key.endswith(f"/{planned}")
            ]
        else:
            found = list(alike.values()) if "/" not in key and key not in alike else []
        return found[0] if len(found) == 1 else file

    return [replace(each, file=in_plan(each.file)) if each.file else each for each in findings]
