"""The plan that is named on the command line."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from plans.cli.command import STDIN, read_given, unreadable
from plans.domain.plan import Plan
from plans.errors import BadInput
from plans.formats.reading import ReadPlan
from plans.imports import with_design
from plans.imports.files import has_usual_name, read_plan_files
from plans.limits import Limits
from plans.text.folders import is_made_by_tools


def plan_arguments(function: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `source`, `design` and `tag`, to pass to `read_plan`."""
    source = click.argument("source", metavar="PLAN")
    design = click.option(
        "--design",
        metavar="DOC...",
        multiple=True,
        type=Path,
        help="The design's files or folders as they read now, for coverage.",
    )
    tag = click.option("--tag", default="", help="Which tag of a Task Master file to read.")
    return source(design(tag(function)))


def read_plan(source: str, design: Sequence[Path], tag: str, note: Callable[[str], None]) -> Plan:
    limits = Limits.from_environment(os.environ)
    read = load_plan(source, limits, tag=tag)
    plan, notices = read.plan, read.notices
    if design:
        plan, more = _against(plan, design, limits)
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
        folders[:] = sorted(name for name in folders if not is_made_by_tools(name))
        yield from (
            path for name in sorted(names) if has_usual_name(name) and (path := Path(parent, name)).is_file()
        )


def _against(plan: Plan, paths: Sequence[Path], limits: Limits) -> tuple[Plan, tuple[str, ...]]:
    # The readers of designs are slow to import, and most runs need none.
    from plans.designs import load_paths, read_design

    documents, left_out = load_paths(paths, limits)
    design = read_design(documents, limits)
    traced = with_design(plan, design)
    return traced.plan, (*left_out, *design.notices, *traced.notices)
