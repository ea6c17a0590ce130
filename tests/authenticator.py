"""Does what an authenticator app does."""

import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP


def code_for(key):
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time()).decode()


def to_copy(page):
    return re.search(r'data-copy="(.+?)"', page.text, re.DOTALL)[1]


def turn_on(client):
    """Gives the second factor to someone who has just signed in. Returns its key and the recovery codes."""
    key = to_copy(client.get("/accounts/2fa/on/"))
    return key, to_copy(client.post("/accounts/2fa/on/", {"code": code_for(key)}, follow=True)).split()
