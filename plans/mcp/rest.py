"""The REST API as the tools use it. Every failure becomes a sentence that an agent can act on."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import httpx
from mcp.server.mcpserver.exceptions import ToolError

from plans.designs import SUFFIXES
from plans.designs.files import distinct_names
from plans.errors import PlannerError
from plans.limits import Limits
from plans.repository import snapshot_of
from plans.rest import Client

Part = tuple[str, tuple[str, bytes]]


class Rest:
    def __init__(self, url: str, token: str) -> None:
        self._client = Client(url, token)
        self.url = self._client.url

    async def get(self, *path: object, **query: Any) -> Any:
        return (await self.send("GET", *path, params=query)).json()

    async def post(self, *path: object, **body: object) -> Any:
        return (await self.send("POST", *path, json=body)).json()

    async def send(self, method: str, *path: object, **options: Any) -> httpx.Response:
        try:
            return await asyncio.to_thread(self._client.send, method, *path, **options)
        except PlannerError as error:
            raise ToolError(str(error)) from error


def file_parts(paths: Sequence[str], left_out: list[str]) -> list[Part]:
    """Files, and the files in folders, ready to send. Those of a type that cannot be read go in `left_out`."""
    depths: dict[Path, int] = {}
    for given in (Path(path).expanduser().absolute() for path in paths):
        depths |= _files_in(given, left_out) if given.is_dir() else {given: 1}
    try:
        return [("file", (name, file.read_bytes())) for file, name in distinct_names(depths).items()]
    except OSError as error:
        raise ToolError(f"Cannot read {error.filename}: {error.strerror}. Give its absolute path.") from error


def snapshot_part(folder: str) -> Part:
    """Packed here, so that ignored files and secrets never leave this computer."""
    try:
        snapshot = snapshot_of(Path(folder).expanduser(), Limits.from_environment(os.environ))
    except PlannerError as error:
        raise ToolError(str(error)) from error
    return "file", (f"{snapshot.name}.zip", snapshot.packed())


def _files_in(folder: Path, left_out: list[str]) -> Iterator[tuple[Path, int]]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.is_file() and not any(part.startswith(".") for part in name.parts):
            if file.suffix.lower() in SUFFIXES and not file.is_symlink():
                yield file, len(name.parts)
            else:
                left_out.append(name.as_posix())
