"""Encrypts the secrets that Planner must be able to read again."""

import base64

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def cipher(purpose: str) -> Fernet:
    """Made from the secret key, so a copy of the database alone gives no secret away. Never rename a purpose."""
    return Fernet(base64.urlsafe_b64encode(salted_hmac(purpose, "", algorithm="sha256").digest()))
