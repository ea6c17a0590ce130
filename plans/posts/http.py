"""One HTTP POST to an address that a team gave, and so cannot be trusted. No error repeats any of that address."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from contextlib import closing
from ipaddress import ip_address

import httpx

from plans.hosts import NOT_PUBLIC, Address, AllowedHosts, address_in

TOTAL_SECONDS = 15.0
CONNECT_SECONDS = 4.0


class Unreachable(Exception):
    """No answer came. The message says why, and is safe to show and to log."""


def post_to(url: str, body: bytes, headers: Mapping[str, str], allowed: AllowedHosts) -> int:
    """Returns the answer's status. Its body is never read, so it can be of any size."""
    # httpx times each read, and only an event loop can time the whole. asyncio.run would wait for a look-up that hangs.
    with closing(asyncio.new_event_loop()) as loop:
        try:
            return loop.run_until_complete(
                asyncio.wait_for(_post(httpx.URL(url), body, headers, allowed), TOTAL_SECONDS)
            )
        except TimeoutError:
            raise Unreachable(f"It did not answer within {TOTAL_SECONDS:g} seconds.") from None
        except (httpx.TransportError, OSError):
            raise Unreachable("It closed the connection, or its answer was not HTTP.") from None
        finally:
            loop.run_until_complete(loop.shutdown_asyncgens())


def resolve(host: str) -> list[Address]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(where[0]) for *_, where in found))


async def _post(url: httpx.URL, body: bytes, headers: Mapping[str, str], allowed: AllowedHosts) -> int:
    host, failure = url.raw_host.decode(), "It did not accept a connection."
    addresses = await _checked_addresses(host, allowed)
    # A transport, unlike a client, follows no redirect, takes no proxy from the environment and logs no address.
    async with httpx.AsyncHTTPTransport() as transport:
        for address in addresses:
            request = httpx.Request(
                "POST",
                url.copy_with(host=str(address)),  # A second look-up could give another answer.
                content=body,
                headers={**headers, "Host": url.netloc.decode()},
                extensions={"sni_hostname": host, "timeout": {"connect": CONNECT_SECONDS}},
            )
            try:
                response = await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if _is_about_the_certificate(error):
                    failure = "Its TLS certificate is not trusted, or is for another name."
            else:
                await response.aclose()
                return response.status_code
    raise Unreachable(failure)


async def _checked_addresses(host: str, allowed: AllowedHosts) -> list[Address]:
    try:
        addresses = [literal] if (literal := address_in(host)) else await asyncio.to_thread(resolve, host)
    except (OSError, UnicodeError):
        raise Unreachable("Its host name was not found.") from None
    if not all(allowed.admits(host, address) for address in addresses):
        raise Unreachable(NOT_PUBLIC)
    return addresses


def _is_about_the_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
