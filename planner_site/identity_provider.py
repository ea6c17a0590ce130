"""Reads the PLANNER_OIDC_* settings."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from plans.text.addresses import is_confidential

_PREFIX = "PLANNER_OIDC_"
_REQUIRED = ["ISSUER", "CLIENT_ID", "CLIENT_SECRET"]
_OPTIONAL = ["NAME", "TRUST_EMAIL"]
_LONGEST_ISSUER = 200  # The width of the column in which django-allauth keeps an identity's provider.


def identity_provider(environment: Mapping[str, str]) -> dict[str, Any] | None:
    """The fields of django-allauth's `SocialApp`, or None if no provider is set."""
    given = {name: environment.get(_PREFIX + name, "").strip() for name in _REQUIRED + _OPTIONAL}
    if not any(given.values()):
        return None
    if missing := [_PREFIX + name for name in _REQUIRED if not given[name]]:
        present = next(_PREFIX + name for name, value in given.items() if value)
        raise ImproperlyConfigured(
            f"{present} is set without {' and '.join(missing)}. Sign-in through a provider needs its issuer, "
            "a client id and a client secret."
        )
    if given["TRUST_EMAIL"] not in {"", "0", "1"}:
        raise ImproperlyConfigured(f"{_PREFIX}TRUST_EMAIL is {given['TRUST_EMAIL']!r}. Set it to 1 or 0.")
    issuer = given["ISSUER"].removesuffix("/.well-known/openid-configuration").rstrip("/")
    if not is_confidential(issuer) or len(issuer) > _LONGEST_ISSUER:
        raise ImproperlyConfigured(
            f"{_PREFIX}ISSUER is {given['ISSUER']!r}. Give the provider's https:// address, of at most "
            f"{_LONGEST_ISSUER} characters. Only a provider on this computer may use http://."
        )
    return {
        "provider": "openid_connect",
        # A person's id is unique only within one issuer, so a new issuer must not inherit the old one's links.
        "provider_id": issuer,
        "name": given["NAME"] or urlsplit(issuer).hostname,
        "client_id": given["CLIENT_ID"],
        "secret": given["CLIENT_SECRET"],
        "settings": {
            "server_url": issuer,
            "oauth_pkce_enabled": True,
            "verified_email": given["TRUST_EMAIL"] == "1",
        },
    }
