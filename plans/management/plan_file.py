"""A plan that is named on the command line."""

import sys
from pathlib import Path

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.formats.plans import ReadPlan, read_plan
from plans.formats.plans.json_format import FILE


def load_plan(given: str, limits: Limits) -> ReadPlan:
    """From a file, from the folder that `--out` filled, or from stdin for `-`."""
    enough_to_refuse = limits.file_bytes + 1
    if given == "-":
        return read_plan("stdin", sys.stdin.buffer.read(enough_to_refuse), limits)
    path = Path(given)
    try:
        path = path / FILE if path.is_dir() else path
        with path.open("rb") as file:
            content = file.read(enough_to_refuse)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Give the path of a plan.") from None
    return read_plan(str(path), content, limits)
