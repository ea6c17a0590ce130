"""Addresses that are printed or sent, and so cannot take their host from a request."""

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from plans.models import User


def absolute(path: str) -> str:
    return f"{settings.BASE_URL}{path}"


def first_start_link() -> str | None:
    """The link that creates the first account. It stops working once there is one."""
    return None if User.objects.exists() else absolute(reverse("first_start", args=[_first_start_key()]))


def opens_first_start(key: str) -> bool:
    return constant_time_compare(key, _first_start_key()) and not User.objects.exists()


def set_password_link(user: User) -> str:
    parts = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return absolute(reverse("account_reset_password_from_key", kwargs=parts))


def _first_start_key() -> str:
    return salted_hmac("first start", "", algorithm="sha256").hexdigest()[:32]
