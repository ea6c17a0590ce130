"""Judges web addresses."""

from urllib.parse import urlsplit


def is_confidential(address: str) -> bool:
    """Whether no network can read or alter what is sent there: it uses HTTPS, or stays on this computer."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in {"localhost", "127.0.0.1", "::1"}
    return parts.scheme == "https" and bool(parts.hostname)
