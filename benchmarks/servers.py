"""Server processes on loopback that a benchmark starts, kills and starts again."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import psycopg


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def comes_true(probe: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not probe():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@dataclass
class Server:
    command: Sequence[str]
    log: Path
    is_ready: Callable[[], bool] = lambda: True
    environment: Mapping[str, str] | None = None
    user: str | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    process: "subprocess.Popen[bytes]" = field(init=False)

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(self.stop_signal)

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, user=self.user, cwd="/", stdout=log, stderr=log
            )
        comes_true(lambda: self.process.poll() is not None or self.is_ready(), 120)
        if not self.is_ready():
            self.stop(signal.SIGKILL)
            raise RuntimeError(f"{self.command[0]} did not start:\n{self.log.read_text()[-3000:]}")

    def stop(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        self.process.wait(60)

    def restart(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.stop(how)
        self.start()

    def family(self) -> list[psutil.Process]:
        """Its process, then that one's children, then theirs."""
        head = psutil.Process(self.process.pid)
        return [head, *head.children(recursive=True)]


def program(name: str) -> str | None:
    """Debian keeps PostgreSQL's programs off the PATH."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join(folders))


def missing_programs() -> list[str]:
    return [name for name in ["initdb", "postgres", "redis-server"] if not program(name)]


def redis_in(folder: Path) -> tuple[Server, str]:
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(folder)]
    return Server(command, folder / "redis.log", lambda: listens(port)), f"redis://127.0.0.1:{port}/0"


def postgres_in(folder: Path) -> tuple[Server, str]:
    """A new cluster, with PostgreSQL's default settings."""
    data, port = folder / "postgres", free_port()
    url = f"postgres://planner@127.0.0.1:{port}/postgres"
    data.mkdir()
    user = "postgres" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root.
    if user:
        folder.chmod(0o711)
        shutil.chown(data, user)
    options = ["--username=planner", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
    subprocess.run(
        [str(program("initdb")), data, *options], user=user, cwd="/", check=True, capture_output=True
    )

    def is_ready() -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True
        return False

    command = [str(program("postgres")), "-D", str(data), "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    return Server(command, folder / "postgres.log", is_ready, user=user, stop_signal=signal.SIGQUIT), url
