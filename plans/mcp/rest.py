"""The REST API as the tools use it. Every failure becomes a sentence that an agent can act on."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
from mcp.server.mcpserver.exceptions import ToolError

from plans.formats.documents import SUFFIXES
from plans.formats.documents.paths import distinct_names

Part = tuple[str, tuple[str, bytes]]


class Rest:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/").removesuffix("/api/v1")
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.AsyncClient(base_url=f"{self.url}/api/v1", headers=headers, timeout=300)

    async def get(self, *path: object, **query: Any) -> Any:
        return (await self.send("GET", *path, params=query)).json()

    async def post(self, *path: object, **body: object) -> Any:
        return (await self.send("POST", *path, json=body)).json()

    async def send(self, method: str, *path: object, **options: Any) -> httpx.Response:
        """`path` lies under /projects. Each part is escaped, so no argument can lead to another route."""
        if {str(part) for part in path} & {"", ".", ".."}:
            raise ToolError("A project or an id is empty. Call list_projects or read_plan to find it.")
        address = "/".join(["/projects", *(quote(str(part), safe="") for part in path)])
        try:
            response = await self._http.request(method, address, **options)
        except httpx.HTTPError as error:
            raise ToolError(
                f"Planner does not answer at {self.url} ({error!r}). Ask the user to start it."
            ) from error
        if not response.is_success:
            raise ToolError(self._explain(response))
        return response

    def _explain(self, response: httpx.Response) -> str:
        if response.status_code == httpx.codes.UNAUTHORIZED:
            return (
                "Planner refused the token. Ask the user to set PLANNER_TOKEN to one from its Settings page."
            )
        try:
            return str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            return f"{self.url} answered {response.status_code}, and not as Planner does. Check --url."


def file_parts(paths: Sequence[str], left_out: list[str]) -> list[Part]:
    """Files, and the files in folders, ready to send. Those of a type that cannot be read go in `left_out`."""
    depths: dict[Path, int] = {}
    for given in (Path(path).expanduser().absolute() for path in paths):
        depths |= _files_in(given, left_out) if given.is_dir() else {given: 1}
    try:
        return [("file", (name, file.read_bytes())) for file, name in distinct_names(depths).items()]
    except OSError as error:
        raise ToolError(f"Cannot read {error.filename}: {error.strerror}. Give its absolute path.") from error


def _files_in(folder: Path, left_out: list[str]) -> Iterator[tuple[Path, int]]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if file.is_file() and not any(part.startswith(".") for part in name.parts):
            if file.suffix.lower() in SUFFIXES and not file.is_symlink():
                yield file, len(name.parts)
            else:
                left_out.append(name.as_posix())
