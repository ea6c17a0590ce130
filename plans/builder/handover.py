"""What passes between the builder and an agent: the brief's footer, the files that answer it, and the work."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plans.builder.commands import Ran, fenced
from plans.builder.config import FILE, Config
from plans.builder.git import Worktree
from plans.builder.project import Assignment
from plans.text.folders import is_made_by_tools
from plans.text.markdown import blocks, bullets, code, section
from plans.text.secrets import mask

FOLDER = ".planner"
_AT_SIGN = "\\u0040"
_MOST_READ = 100_000
_MOST_PROPOSALS = 5
_LITTER = re.compile(r"\.py[co]$|\.egg-info/|(?:^|/)(?:\.coverage|\.hypothesis/|\.planner/)")


def brief_with_footer(task: Assignment, config: Config, setup: Ran | None) -> str:
    rules = [
        "This folder is a checkout of your own. Make the change here. You need not commit it.",
        f"Your work is then checked in a fresh checkout, with the task's commands and {code(config.test)}.",
        f"Leave {code(FILE)} alone, and the files of other tasks. In a test file that is not among your "
        "files, you may only add imports, and new tests at its end.",
        f"Write what later tasks should know, in a few lines, to `{FOLDER}/note.md`."
        + " If the fault needs no change, say why there." * task.is_fix,
        f"If you cannot go on without a person's decision, write the question to `{FOLDER}/question.md`, and stop.",
        f"If the task cannot be done, or what it validates does not hold, say why in `{FOLDER}/failed.md`.",
        f"To propose work that you found and that is no part of this task, write it to `{FOLDER}/proposals.md`, "
        "each piece under a `# Title`.",
    ]
    broken = (
        setup and setup.exit and blocks(f"The set-up, {code(setup.command)}, failed:", fenced(setup.output))
    )
    return (
        blocks(task.brief.rstrip(), section("How to hand in your work", bullets(rules), broken or "")) + "\n"
    )


def without_attachments(brief: str, folder: Path) -> str:
    """Coding agents attach the file that `@path` names, with no permission check, and anyone may have written that.

    An at sign stays only before a plain name that cannot lead out of the folder, as in a decorator or an address.
    """

    def spelled(sign: re.Match[str]) -> str:
        name = re.match(r"\w[\w./-]*+(?!:)", sign["word"])
        is_plain = name and not re.search(r"\.\.|\\", sign["word"])
        inside = os.path.realpath(folder / name[0].rstrip(".")) if name and is_plain else "/"
        return "@" if Path(inside).is_relative_to(folder.resolve()) else _AT_SIGN

    text = re.sub(r"@(?=(?P<word>\S{1,4096}))", spelled, brief)
    return text if text == brief else f"{text}\nAbove, {_AT_SIGN} stands for the at sign.\n"


def left_in(folder: Path, name: str) -> str:
    """What the agent wrote to one of its files. A link is not followed, since the text is sent on."""
    file = folder.resolve() / FOLDER / name
    if not file.is_file() or file.resolve() != file:
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return mask(text.read(_MOST_READ).replace("\0", "")).strip()


def proposals_in(folder: Path) -> list[tuple[str, str]]:
    """Each as a title and its detail."""
    pieces = re.split(r"(?m)^# +", left_in(folder, "proposals.md"))
    split = (piece.strip().partition("\n") for piece in pieces if piece.strip())
    return [(title.strip("# ")[:200], detail.strip()) for title, _, detail in split][:_MOST_PROPOSALS]


@dataclass(frozen=True)
class Leftovers:
    """What the set-up left in a worktree, which is no part of the agent's work."""

    files: Mapping[str, int | None]
    folders: Sequence[str]

    @classmethod
    def of(cls, worktree: Worktree) -> "Leftovers":
        folders = worktree.new_folders()
        files = [path for path in worktree.changed() if not path.startswith(tuple(folders))]
        return cls(worktree.written_at(files), folders)


def tree_of_work(worktree: Worktree, task: Assignment, leftovers: Leftovers) -> str:
    changed = worktree.changed()
    now, folders = worktree.written_at(leftovers.files), tuple(leftovers.folders)

    def is_work(path: str) -> bool:
        if path in task.files:
            return True
        if path in now and now[path] == leftovers.files[path]:
            return False
        is_litter = is_made_by_tools(path) or _LITTER.search(path)
        return not is_litter and (task.owns(path) or not path.startswith(folders))

    return worktree.tree_with(list(filter(is_work, changed)))
