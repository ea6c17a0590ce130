"""The guard on a receiver's address. Every server is on loopback, and no name is looked up."""

import threading
from ipaddress import ip_address

import pytest

from plans.hosts import AllowedHosts
from plans.posts import http
from plans.posts.http import Unreachable, post_to, resolve
from tests.certificates import server_context
from tests.listener import SECRET_PATH, listening

ONE_ADDRESS = AllowedHosts.parse("127.0.0.1")


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """What each look-up finds, in turn."""
    found = [["127.0.0.1"]]
    monkeypatch.setattr(http, "resolve", lambda host: list(map(ip_address, found.pop(0))))
    return found


def post(server, host="chat.test", allowed=ONE_ADDRESS, scheme="http"):
    return post_to(f"{scheme}://{host}:{server.server_port}{SECRET_PATH}", b"{}", {}, allowed)


@pytest.mark.parametrize("host", ["chat.test", "127.0.0.1", "[::ffff:127.0.0.1]", "0x7f000001"])
def test_by_default_nothing_reaches_this_computer(host):
    with listening() as server, pytest.raises(Unreachable, match="not public"):
        post(server, host, AllowedHosts())
    assert server.heard == []


def test_the_real_resolver_gives_the_addresses_that_a_connection_would_use():
    assert resolve("127.1") == [ip_address("127.0.0.1")]


def test_one_address_that_is_not_allowed_refuses_the_name(answers):
    answers[0].append("127.0.0.2")
    with listening() as server, pytest.raises(Unreachable, match="not public"):
        post(server)
    assert server.heard == []


def test_the_checked_address_is_used_and_each_sending_checks_again(answers):
    answers.append(["127.0.0.2"])
    with listening() as server:
        assert post(server) == 200
        with pytest.raises(Unreachable, match="not public"):
            post(server)
    assert [each.headers["host"] for each in server.heard] == [f"chat.test:{server.server_port}"]


def test_the_next_address_is_tried_when_one_takes_no_connection(answers):
    answers[0].insert(0, "127.0.0.2")
    with listening() as server:
        assert post(server, allowed=AllowedHosts.parse("chat.test")) == 200


def test_no_redirect_is_followed_and_no_proxy_used(monkeypatch):
    with listening() as proxy, listening(answer=lambda _: 307) as server:
        for name in ["http_proxy", "all_proxy"]:
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        assert post(server) == 307
    assert ([each.path for each in server.heard], proxy.heard) == ([SECRET_PATH], [])


def without_end(start, piece, pause=0.0):
    def answer(handler):
        handler.wfile.write(start)
        while not handler.server.closing.wait(pause):
            handler.wfile.write(piece)

    return answer


def test_an_endless_body_is_not_read_and_endless_headers_are_cut_off(answers):
    answers *= 2
    with listening(answer=without_end(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 4096)) as server:
        assert post(server) == 200
    headers = without_end(b"HTTP/1.1 200 OK\r\n", b"More: x\r\n" * 500)
    with listening(answer=headers) as server, pytest.raises(Unreachable, match="not HTTP"):
        post(server)


def test_the_time_limit_holds_for_a_trickle_and_for_a_look_up(monkeypatch):
    monkeypatch.setattr(http, "TOTAL_SECONDS", 0.2)
    with listening(answer=without_end(b"HTTP/1.1 200 OK\r\nSlow: ", b"x", 0.02)) as server:
        with pytest.raises(Unreachable, match="did not answer"):
            post(server)
        released = threading.Event()
        monkeypatch.setattr(http, "resolve", lambda host: released.wait())
        with pytest.raises(Unreachable, match="did not answer"):
            post(server)
        released.set()


def test_the_certificate_is_checked_against_the_name(answers, tmp_path, monkeypatch):
    answers *= 3
    with listening(tls=server_context("chat.test", tmp_path, monkeypatch)) as server:
        assert post(server, scheme="https") == 200
        with pytest.raises(Unreachable, match="certificate"):
            post(server, "other.test", scheme="https")
    with listening(tls=server_context("chat.test", tmp_path, monkeypatch, trusted=False)) as server:
        with pytest.raises(Unreachable, match="certificate"):
            post(server, scheme="https")
        assert server.heard == []
