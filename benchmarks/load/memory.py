"""How much memory a server and all its children take. PSS is Linux's alone."""

from contextlib import suppress
from typing import NamedTuple

import psutil

from benchmarks.servers import Server

MB = 1024 * 1024


class Memory(NamedTuple):
    pss: int
    """Each shared page is split among the processes that share it, so this is what the machine pays."""
    rss: int
    """Counts a shared page once for each process."""
    processes: int

    def __str__(self) -> str:
        return f"{self.pss / MB:.0f} MB PSS, {self.rss / MB:.0f} MB summed RSS, processes: {self.processes}"


def memory_of(server: Server) -> Memory:
    parts = []
    for process in server.family():
        with suppress(psutil.NoSuchProcess):
            parts.append(process.memory_full_info())
    return Memory(sum(part.pss for part in parts), sum(part.rss for part in parts), len(parts))
