"""A plan that is named on the command line."""

import os
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.domain.plan import Plan
from plans.formats.plans import ReadPlan, read_plan_files, with_design
from plans.formats.plans.files import has_usual_name, is_tool_folder
from plans.management.given_files import STDIN, read_given, unreadable


def add_plan_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN", help="a plan's file, folder or zip, or - for stdin")
    parser.add_argument(
        "--design",
        metavar="DOC",
        nargs="+",
        action="extend",
        type=Path,
        help="the design's files or folders as they read now, for coverage",
    )
    parser.add_argument("--tag", default="", help="which tag of a Task Master file to read")


def plan_from_options(options: Mapping[str, Any], note: Callable[[str], None]) -> Plan:
    limits = Limits.from_environment(os.environ)
    read = load_plan(options["plan"], limits, tag=options["tag"])
    plan, notices = read.plan, read.notices
    if options["design"]:
        plan, more = _against(plan, options["design"], limits)
        notices = (*notices, *more)
    for notice in notices:
        note(notice)
    return plan


def load_plan(given: str, limits: Limits, *, tag: str = "") -> ReadPlan:
    """From a file, from a folder such as the one that `--out` filled, or from stdin for `-`."""
    if given == STDIN:
        return read_plan_files([("stdin", read_given(given, limits.file_bytes, "a plan"))], limits, tag=tag)
    try:
        paths = _paths(Path(given))
    except OSError as error:
        raise unreadable(error.filename, error, "a plan") from None
    files = [(path.as_posix(), read_given(path, limits.file_bytes, "a plan")) for path in paths]
    return read_plan_files(files, limits, tag=tag)


def _paths(path: Path) -> Sequence[Path]:
    if path.name.upper() == "PLAN.MD":
        beside = [*path.parent.glob("tasks/*"), *path.parent.glob("*")]
        return [
            path,
            *sorted(
                each for each in beside if each.name.upper().startswith("PHASE") and has_usual_name(each.name)
            ),
        ]
    if not path.is_dir():
        return [path]
    if (path / "plan.json").is_file():
        return [path / "plan.json"]
    if found := list(_plan_files(path)):
        return found
    raise BadInput(
        f"{path} holds no plan.json, PLAN.MD, stages.json, tasks.json or tasks.md. Give the plan's file itself."
    )


def _plan_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_tool_folder(name))
        yield from (
            path for name in sorted(names) if has_usual_name(name) and (path := Path(parent, name)).is_file()
        )


def _against(plan: Plan, paths: list[Path], limits: Limits) -> tuple[Plan, tuple[str, ...]]:
    # The readers of designs are slow to import, and most runs need none.
    from plans.formats.documents import load_paths, read_design

    documents, left_out = load_paths(paths, limits)
    design = read_design(documents, limits)
    traced = with_design(plan, design)
    return traced.plan, (*left_out, *design.notices, *traced.notices)
