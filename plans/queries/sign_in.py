"""How an account signs in, beside its password."""

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.conf import settings

from plans.models import User


def second_factor_of(user: User) -> Authenticator | None:
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).first()


def identity_of(user: User) -> SocialAccount | None:
    """At the provider that is set now. An identity at an earlier one opens nothing."""
    if not settings.IDENTITY_PROVIDER:
        return None
    return SocialAccount.objects.filter(user=user, provider=settings.IDENTITY_PROVIDER["provider_id"]).first()
