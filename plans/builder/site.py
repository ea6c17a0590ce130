"""What the jobs of a build share, and what each has to itself."""

import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from threading import Event, Lock
from typing import Any, Protocol

from plans.builder import config
from plans.builder.commands import Results, Runner
from plans.builder.config import Config
from plans.builder.git import Branch, Repository
from plans.builder.project import Json, Project
from plans.errors import BadInput

_RESULTS_KEPT = 16


class Display(Protocol):
    def say(self, line: str) -> None:
        """Something has happened."""

    def show(self, job: str, step: str) -> None:
        """What a job is doing now. An empty step means that it has ended."""


@dataclass(eq=False)
class Candidate:
    """A commit that is being checked, and that will be the tip if it and those before it pass."""

    parent: str
    commit: str
    ahead: "Candidate | None"
    settled: Event = field(default_factory=Event)


@dataclass
class Site:
    project: Project
    repository: Repository
    branch: Branch
    display: Display
    queue: list[Candidate] = field(default_factory=list)
    lock: Lock = field(default_factory=Lock)
    _results: dict[str, Results] = field(default_factory=dict)

    def remember(self, commit: str, results: Results) -> None:
        with self.lock:
            self._results = dict([*self._results.items(), (commit, results)][-_RESULTS_KEPT:])

    def results_at(self, commit: str) -> Results | None:
        return self._results.get(commit)


def config_at(repository: Repository, commit: str, branch: str) -> Config:
    if text := repository.text(commit, config.FILE):
        return config.read_config(text)
    if (repository.root / config.FILE).exists():
        raise BadInput(f"{config.FILE} is not committed on {branch}. Commit it there, and start again.")
    raise BadInput(f"There is no {config.FILE} in this repository. Run `planner init`, and commit the file.")


class Journal:
    """A job's record in the repository's git folder, from which a later build tidies up after a kill.

    The job holds a lock on it. The system frees that lock when the process dies, however it dies.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._handle = path, os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(self._handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._handle)
            raise
        self.id, self.facts = path.name, Json()
        with suppress(FileNotFoundError):
            self.facts = json.loads((path / "job.json").read_text())

    @classmethod
    def begin(cls, site: Site) -> "Journal":
        path = cls._home(site) / secrets.token_hex(3)
        path.mkdir(parents=True)
        journal = cls(path)
        journal.write(scratch=mkdtemp(prefix="planner-"))
        return journal

    @classmethod
    def abandoned(cls, site: Site) -> Iterator["Journal"]:
        for record in sorted(cls._home(site).glob("*/job.json")):
            try:
                journal = cls(record.parent)
            except (BlockingIOError, FileNotFoundError):
                continue
            yield journal

    @staticmethod
    def _home(site: Site) -> Path:
        return site.repository.git_dir / "planner" / str(site.project.settings["slug"])

    @property
    def scratch(self) -> Path:
        """Outside the checkout, where tools that search parent folders cannot find the user's files."""
        return Path(self.facts["scratch"])

    def write(self, **facts: Any) -> None:
        self.facts |= facts
        (self._path / "next.json").write_text(json.dumps(self.facts))
        (self._path / "next.json").replace(self._path / "job.json")

    def end(self) -> None:
        if self.facts:
            shutil.rmtree(self.scratch, ignore_errors=True)
        shutil.rmtree(self._path, ignore_errors=True)
        os.close(self._handle)


@dataclass(kw_only=True)
class Job:
    site: Site
    name: str
    scratch: Path
    config: Config
    timeout: float
    stop: Event = field(default_factory=Event)

    @property
    def log(self) -> Path:
        """The output of the command that it is running."""
        return self.scratch / "log"

    def show(self, step: str) -> None:
        self.site.display.show(self.name, step)

    @contextmanager
    def runner(self, commit: str) -> Iterator[Runner]:
        with self.site.repository.worktree(commit, self.scratch) as worktree:
            yield Runner(worktree, self.config, self.timeout, self.stop, self.log)
