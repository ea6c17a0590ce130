"""A small OpenID Connect provider on loopback, whose answers a test can spoil. The browser test uses a real one."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest

from planner_site.identity_provider import identity_provider

CLIENT = {"client_id": "planner", "client_secret": "the client's secret"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(self.server.documents[self.path])

    def do_POST(self):
        given = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge, tokens = self.server.codes.pop(given["code"])
        digest = base64.urlsafe_b64encode(hashlib.sha256(given["code_verifier"].encode()).digest())
        is_right = CLIENT.items() <= given.items() and digest.decode().rstrip("=") == challenge
        self.answer(tokens if is_right else {"error": "invalid_client"}, 200 if is_right else 401)

    def answer(self, document, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(document if isinstance(document, bytes) else json.dumps(document).encode())

    def log_message(self, *_):
        pass


class Provider(HTTPServer):
    DISCOVERY = "/.well-known/openid-configuration"

    def __init__(self, settings):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.settings, self.codes = f"http://127.0.0.1:{self.server_port}", settings, {}
        names = ["authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"]
        self.configuration = {"issuer": self.url} | {name: f"{self.url}/{name}" for name in names}
        self.documents = {self.DISCOVERY: self.configuration}
        self.configure()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def configure(self, **more):
        given = {"issuer": self.url, "name": "Acme", **CLIENT, **more}
        self.settings.IDENTITY_PROVIDER = identity_provider(
            {f"PLANNER_OIDC_{name.upper()}": value for name, value in given.items()}
        )

    def stop(self):
        self.shutdown()
        self.server_close()

    def approve(self, leaving, email, id_token=None, **claims):
        """Takes the page that sends the browser here, and returns the address to which it would be sent back."""
        asked = asked_by(leaving)
        claims = {"sub": f"id of {email}", "email": email, "email_verified": True} | claims
        self.documents["/userinfo_endpoint"] = {k: v for k, v in claims.items() if v is not None}
        signed = {"iss": self.url, "aud": "planner", "exp": time.time() + 60, "sub": claims["sub"] or ""}
        tokens = {"access_token": "access", "id_token": jwt.encode(signed | (id_token or {}), "k" * 32)}
        code = secrets.token_hex()
        self.codes[code] = asked["code_challenge"], tokens
        return way_back(leaving, code=code)


def asked_by(leaving):
    return dict(parse_qsl(urlsplit(leaving["Refresh"].partition("url=")[2]).query))


def way_back(leaving, **answer):
    asked = asked_by(leaving)
    return f"{urlsplit(asked['redirect_uri']).path}?{urlencode({'state': asked['state'], **answer})}"


@pytest.fixture
def provider(settings):
    server = Provider(settings)
    yield server
    server.stop()
