"""The REST API as Planner's own clients call it: the MCP server and the builder."""

from typing import Any
from urllib.parse import quote

import httpx

from plans.errors import BadInput, NotAllowed, NotFound, PlannerError, WrongState

_REFUSALS = {403: NotAllowed, 404: NotFound, 409: WrongState}
_AWAY = {502, 503, 504}


class Unreachable(PlannerError):
    """No answer came, so the request may or may not have been carried out."""


class Client:
    def __init__(self, url: str, token: str, timeout: float = 300) -> None:
        self.url = url.rstrip("/").removesuffix("/api/v1")
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=timeout)

    def send(self, method: str, *path: object, **options: Any) -> httpx.Response:
        """`path` lies under /projects. Each part is escaped, so no argument can lead to another route."""
        if {str(part) for part in path} & {"", ".", ".."}:
            raise BadInput("A project or an id is empty. Find it in the list of projects, or in the plan.")
        address = "/".join(["/projects", *(quote(str(part), safe="") for part in path)])
        try:
            response = self._http.request(method, address, **options)
        except httpx.HTTPError as error:
            raise Unreachable(f"Planner does not answer at {self.url} ({error!r}). Is it running?") from error
        if response.is_success:
            return response
        kind = Unreachable if response.status_code in _AWAY else _REFUSALS.get(response.status_code, BadInput)
        raise kind(self._explain(response))

    def _explain(self, response: httpx.Response) -> str:
        if response.status_code == httpx.codes.UNAUTHORIZED and "expired" not in response.text:
            return "Planner refused the token. PLANNER_TOKEN must be one from its Settings page."
        try:
            return str(response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            return f"{self.url} answered {response.status_code}, and not as Planner does. Check --url."
