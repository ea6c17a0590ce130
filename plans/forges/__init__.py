"""Reads the webhook deliveries of GitHub, GitLab and Gitea. Adding a forge is one module and one line in `FORGES`."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from pydantic import ValidationError

from plans.errors import BadInput
from plans.forges import gitea, github, gitlab
from plans.forges.news import News

Headers = Mapping[str, str]
"""Looked up without regard to case."""


@dataclass(frozen=True)
class Forge:
    name: str
    event_header: str
    is_signed: Callable[[str, Headers, bytes], bool]
    read: Callable[[str, bytes], News]


# Gitea comes first, since it sends GitHub's headers beside its own.
FORGES = [
    Forge("Gitea", "X-Gitea-Event", gitea.is_signed, gitea.read),
    Forge("GitLab", "X-Gitlab-Event", gitlab.is_signed, gitlab.read),
    Forge("GitHub", "X-GitHub-Event", github.is_signed, github.read),
]


@dataclass(frozen=True)
class Delivery:
    """A request whose signature has been checked."""

    forge: Forge
    event: str
    body: bytes

    @property
    def digest(self) -> str:
        """Tells a repeat from news. A forge's own id for a delivery cannot, since no signature covers it."""
        return hashlib.sha256(self.body).hexdigest()

    def read(self) -> News:
        try:
            return self.forge.read(self.event, payload_of(self.body))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the body"
            raise BadInput(f"It is not as {self.forge.name} sends it. In {place}: {first['msg']}.") from error


def signed_delivery(secret: str, headers: Headers, body: bytes) -> Delivery | None:
    """None unless it comes from a forge that knows the secret."""
    forge = next((each for each in FORGES if each.event_header in headers), None)
    if forge is None:
        return None
    # GitHub signs a form as it is sent, and Gitea the JSON inside it.
    signed = forge.is_signed(secret, headers, body) or forge.is_signed(secret, headers, payload_of(body))
    return Delivery(forge, headers[forge.event_header], body) if signed else None


def payload_of(body: bytes) -> bytes:
    """The JSON of a delivery, which may come as a form with one field."""
    if not body.startswith(b"payload="):
        return body
    return unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
