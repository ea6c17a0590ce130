"""The user's repository. Only its objects and refs are written: never its files, its index or its HEAD."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from threading import RLock

from plans.errors import BadInput

OLDEST_GIT = (2, 38)
"""The first with `merge-tree --write-tree`, which merges with no checkout."""
LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
"""A git hook sets these, and they would lead a command in a worktree back to the user's checkout."""
REMOTE = "origin"


def _git(folder: Path, *words: str, stdin: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    kept = {name: value for name, value in os.environ.items() if name not in {*LOCATING, "PLANNER_TOKEN"}}
    try:
        done = subprocess.run(
            ["git", *words],
            cwd=folder,
            env={**kept, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **variables},
            input=stdin.encode(errors="surrogateescape"),
            capture_output=True,
            start_new_session=True,  # So that Ctrl-C lets it finish, and leaves no lock file.
        )
    except FileNotFoundError as error:
        raise BadInput(f"git could not be run: {error.filename} was not found.") from error
    out, err = done.stdout.decode(errors="surrogateescape"), done.stderr.decode(errors="replace")
    return subprocess.CompletedProcess(done.args, done.returncode, out, err)


def git(folder: Path, *words: str, stdin: str = "", **variables: str) -> str:
    done = _git(folder, *words, stdin=stdin, **variables)
    if done.returncode:
        name = next(word for word in words if not word.startswith("-") and "=" not in word)
        raise BadInput(f"git {name} failed: {' '.join(done.stderr.split())}")
    return done.stdout.removesuffix("\n")


class Conflict(Exception):
    """Its message is git's account of the conflict."""

    def __init__(self, account: str, tree: str = "") -> None:
        super().__init__(account)
        self.tree = tree
        """The result of the merge, with conflict markers in its files."""


class Repository:
    def __init__(self, folder: Path) -> None:
        version = tuple(map(int, re.findall(r"\d+", git(folder, "version"))[:2]))
        if version < OLDEST_GIT:
            raise BadInput("Building needs git 2.38 or later. Upgrade git.")
        found = _git(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        if found.returncode:
            raise BadInput(f"{folder} is not in a git repository. Go to your checkout, or run `git init`.")
        self.root, self.git_dir = map(Path, found.stdout.splitlines())

    def git(self, *words: str, stdin: str = "") -> str:
        return git(self.root, *words, stdin=stdin)

    def ask(self, *words: str) -> str:
        """For a command that fails when the answer is "none"."""
        done = _git(self.root, *words)
        return "" if done.returncode else done.stdout.removesuffix("\n")

    def commit_at(self, name: str) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def tree_of(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.ask("merge-base", commit, ancestor) == ancestor

    def text(self, commit: str, path: str) -> str:
        return self.ask("cat-file", "blob", f"{commit}:{path}")

    def files(self, commit: str) -> list[str]:
        return self.git("ls-tree", "-r", "-z", "--name-only", commit).split("\0")[:-1]

    def changes(self, before: str, after: str) -> dict[str, str]:
        """Each path with git's letter for it: A for added, D for deleted, M or T for modified."""
        fields = self.git("diff-tree", "-r", "-z", "--name-status", before, after).split("\0")[:-1]
        return dict(zip(fields[1::2], fields[::2], strict=True))

    @cached_property
    def identity(self) -> list[str]:
        """The user's name and address as options for git, or Planner's if git knows none."""
        name, email = self.ask("config", "user.name"), self.ask("config", "user.email")
        return ["-c", f"user.name={name or 'Planner'}", "-c", f"user.email={email or 'planner@localhost'}"]

    def commit(self, tree: str, parent: str, message: str, merged: str = "") -> str:
        """With `merged`, it is a merge commit, and that is its second parent."""
        parents = ["-p", parent, *(["-p", merged] if merged else [])]
        return self.git(*self.identity, "commit-tree", tree, *parents, stdin=message.replace("\0", ""))

    def merged_tree(self, onto: str, work: str) -> str:
        done = _git(self.root, "merge-tree", "--write-tree", "--name-only", onto, work)
        tree, _, account = done.stdout.partition("\n")
        if done.returncode:
            raise Conflict(account.partition("\n\n")[2] or done.stderr, tree)
        return tree

    @contextmanager
    def worktree(self, commit: str, inside: Path) -> Iterator["Worktree"]:
        home = Path(mkdtemp(dir=inside))
        try:
            yield Worktree(self, home, commit).check_out()
        finally:
            shutil.rmtree(home, ignore_errors=True)


@dataclass(frozen=True)
class Worktree:
    """A checkout that borrows the repository's objects, but has its own refs, settings and hooks.

    `git worktree` shares all of those, so an agent in one could commit straight to the project's branch.
    The builder reads it through the user's repository and its own index, whatever the agent does with git.
    """

    repository: Repository
    home: Path
    base: str

    @property
    def folder(self) -> Path:
        return self.home / "checkout"

    def check_out(self) -> "Worktree":
        source, own = self.repository.git_dir, self.folder / ".git"
        clone = ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin", REMOTE]
        git(self.home, *clone, *self.repository.identity, str(source), self.folder.name)
        # A clone of a shallow repository ignores --shared.
        (own / "objects/info/alternates").write_bytes(os.fsencode(source / "objects"))
        git(self.folder, "config", "--remove-section", f"remote.{REMOTE}")
        git(self.folder, "update-ref", "--no-deref", "HEAD", self.base)
        self._git("read-tree", "--reset", "-u", self.base)
        shutil.copy2(self.home / "index", own / "index")
        return self

    def changed(self) -> list[str]:
        """The files that differ from the base, less the new ones that git ignores."""
        listed = self._git("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        return list(dict.fromkeys(listed.split("\0")[:-1]))

    def new_folders(self) -> list[str]:
        listed = self._git("ls-files", "-z", "--others", "--directory", "--exclude-standard")
        return [path for path in listed.split("\0") if path.endswith("/")]

    def written_at(self, paths: Collection[str]) -> Mapping[str, int | None]:
        files = {path: self.folder / path for path in paths}
        return {path: f.lstat().st_mtime_ns if os.path.lexists(f) else None for path, f in files.items()}

    def tree_with(self, paths: Sequence[str]) -> str:
        """The base, with these files as they are now."""
        index = shutil.copy2(self.home / "index", self.home / "next-index")
        update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
        self._git(*update, stdin="".join(f"{path}\0" for path in paths), index=Path(index))
        return self._git("write-tree", index=Path(index))

    def _git(self, *words: str, stdin: str = "", index: Path | None = None) -> str:
        plain = ("sparseCheckout", "splitIndex", "fsmonitor", "untrackedCache")
        return git(
            self.folder,
            *(word for name in plain for word in ("-c", f"core.{name}=false")),
            *words,
            stdin=stdin,
            GIT_DIR=str(self.repository.git_dir),
            GIT_WORK_TREE=str(self.folder),
            GIT_INDEX_FILE=str(index or self.home / "index"),
        )


class RemoteBranch:
    """A branch on the remote. No push to it is forced."""

    def __init__(self, repository: Repository, name: str) -> None:
        self.repository, self.name = repository, name
        self._ref, self.tracking_ref = f"refs/heads/{name}", f"refs/remotes/{REMOTE}/{name}"

    def fetch(self) -> str:
        """Its tip, or an empty string if the remote has no such branch."""
        if self._ref not in self.repository.git("ls-remote", REMOTE, self._ref).split():
            return ""
        self.repository.git(
            "fetch", "-q", "--no-write-fetch-head", REMOTE, f"+{self._ref}:{self.tracking_ref}"
        )
        return self.repository.commit_at(self.tracking_ref)

    def push(self, old: str, new: str) -> bool:
        """False if someone else has moved it from `old` to a commit that `new` does not contain."""
        try:
            self.repository.git("push", "--quiet", REMOTE, f"{new}:{self._ref}")
        except BadInput:
            if (now := self.fetch()) == old:
                raise
            return bool(now) and self.repository.contains(now, new)  # Only the answer may have been lost.
        return True


class Branch:
    """The project's branch. With `push`, the remote's copy is the one that counts."""

    def __init__(self, repository: Repository, name: str, *, push: bool = False) -> None:
        self.repository, self.name, self.push = repository, name, push
        self._ref, self._remote = f"refs/heads/{name}", RemoteBranch(repository, name)
        self._lock = RLock()
        if not repository.ask("check-ref-format", "--normalize", self._ref) or name.startswith("-"):
            raise BadInput(
                f"The project's branch, {name!r}, is no name that git takes. Change it in Settings."
            )

    def start(self) -> str:
        """Its tip or, if it does not exist yet, the commit that it would be made from."""
        at = self.repository.commit_at
        start = (self.push and self._remote.fetch()) or ""
        if start := at(self._ref) or start or at(self._remote.tracking_ref) or at("HEAD"):
            return start
        raise BadInput("This repository has no commit yet. Run `planner init`, and commit planner.toml.")

    def create(self, commit: str) -> None:
        """Does nothing if it exists."""
        if not self.repository.commit_at(self._ref):
            self._swap("", commit)

    def tip(self) -> str:
        with self._lock:
            local = self.repository.commit_at(self._ref)
            if not local:
                raise BadInput(f"The branch {self.name} is gone. Bring it back, and start again.")
            if not self.push or (remote := self._remote.fetch()) == local:
                return local
            if not remote or self.repository.contains(local, remote):
                return local if self._remote.push(remote, local) else self.tip()
            if not self.repository.contains(remote, local):
                raise BadInput(
                    f"{self.name} and {REMOTE}/{self.name} have diverged. Merge them, and start again."
                )
            self._swap(local, remote)
            return remote

    def move(self, old: str, new: str) -> bool:
        """False, with nothing changed, if the tip is no longer `old`."""
        with self._lock:
            if not self.push:
                return self._swap(old, new)
            self.require_movable()
            if is_pushed := self._remote.push(old, new):
                self._swap(old, new)
            return is_pushed

    def require_movable(self) -> None:
        for entry in self.repository.git("worktree", "list", "--porcelain", "-z").split("\0\0"):
            if f"branch {self._ref}" in (fields := entry.split("\0")):
                raise BadInput(
                    f"The branch {self.name} is checked out in {fields[0].removeprefix('worktree ')}, so it "
                    "cannot be moved without changing your files. Run `git switch --detach` there, or switch "
                    "to another branch, and start again."
                )

    def _swap(self, old: str, new: str) -> bool:
        self.require_movable()
        try:
            self.repository.git("update-ref", "-m", "planner", self._ref, new, old)
        except BadInput:
            if self.repository.commit_at(self._ref) == old:
                raise
            return False
        return True


class WatchedBranch(Branch):
    """The project's branch when people merge into it. It is fetched, and neither copy of it is ever moved."""

    def tip(self) -> str:
        with self._lock:
            if tip := self._remote.fetch():
                return tip
        raise BadInput(f"{REMOTE} has no branch {self.name} for pull requests to go into. Push it first.")
