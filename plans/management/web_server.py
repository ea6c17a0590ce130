"""The web server of `serve` and `web`."""

import gc
import os
import socket
import sys
import threading
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.server import create_server

from plans.agents import installed_models
from plans.errors import BadInput
from plans.limits import MB, WAITING_CLAIMS
from plans.queries.accounts import first_start_link
from plans.queries.runs import has_model

_EVERY_ADDRESS = {"0.0.0.0", "::"}
# Waitress writes a larger request to a temporary file, and hangs up if the disk is full. A smaller one reaches
# Django, which answers 507. Every open connection may hold this much before it has signed in, so keep it small.
_REQUEST_BYTES_IN_MEMORY = 4 * MB


def start_web_server(host: str, port: int) -> None:
    """Serves from threads of this process until it ends."""
    application = get_wsgi_application()
    try:
        listener = _listen(host, port)
    except (OSError, OverflowError) as error:
        raise BadInput(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from error
    _adopt_address(host, listener.getsockname()[1])
    server = create_server(
        application,
        sockets=[listener],
        threads=8 + WAITING_CLAIMS,
        channel_request_lookahead=1,  # So that a claim that waits can tell that its caller has hung up.
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=max(1024 * MB, 4 * settings.LIMITS.file_bytes),
        inbuf_overflow=_REQUEST_BYTES_IN_MEMORY,
        outbuf_overflow=sys.maxsize,  # An answer never goes through a file, so a full disk stops no export.
        ident="Planner",
        # Behind an HTTPS proxy every request came by HTTPS, whatever its headers say.
        url_scheme=urlsplit(settings.BASE_URL).scheme,
        **_proxy_options(),
    )
    warm_up()
    threading.Thread(target=server.run, daemon=True).start()


def warm_up() -> None:
    """Imports every view. All that lives for good, and searching it for garbage would hold up a request."""
    reverse("home")
    gc.freeze()


def greeting() -> str:
    lines = [f"Planner is at {settings.BASE_URL}/", f"Its data is in {settings.DATA_DIR}"]
    if (agents := installed_models()) and not has_model():
        found = " and ".join(agents.values())
        lines += [
            f"Found {found}. To plan with no key, choose an agent at {settings.BASE_URL}{reverse('model')}"
        ]
    if link := first_start_link():
        lines += ["", "Open this link to create the first account. It works once.", link]
    return "\n".join(lines)


def _proxy_options() -> dict[str, Any]:
    """The client's own address, for the limit on sign-in attempts. Only the operator knows whom to believe."""
    if not settings.PROXIES:
        return {}
    return {
        "trusted_proxy": "*",
        "trusted_proxy_count": settings.PROXIES,
        "trusted_proxy_headers": "x-forwarded-for",
    }


def _listen(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def _adopt_address(host: str, port: int) -> None:
    """Without PLANNER_BASE_URL, links name the served address, in the worker's emails too."""
    if os.environ.get("PLANNER_BASE_URL"):
        return
    name = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    os.environ["PLANNER_BASE_URL"] = settings.BASE_URL = f"http://{name}:{port}"
    # No link is built from a request's Host, so a server open to every address can answer to any name.
    settings.ALLOWED_HOSTS.append("*" if host in _EVERY_ADDRESS else name)
