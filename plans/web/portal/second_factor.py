"""The Sign-in page of Settings, and the second factor: django-allauth's views, each change with its event."""

from collections.abc import Callable

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.recovery_codes.views import GenerateRecoveryCodesView
from allauth.mfa.totp.views import ActivateTOTPView, DeactivateTOTPView
from cryptography.fernet import InvalidToken
from django.contrib.auth.decorators import login_not_required
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache

from plans.actions.sign_in import changing_second_factor
from plans.errors import WrongState
from plans.models import EventType
from plans.models.encryption import cipher
from plans.queries.sign_in import identity_of, second_factor_of
from plans.web.portal.requests import Request


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    purpose = "second factor"

    def encrypt(self, text: str) -> str:
        return cipher(self.purpose).encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return cipher(self.purpose).decrypt(encrypted_text).decode()
        except InvalidToken:
            raise WrongState(
                "Your second factor cannot be read, because this site's secret key has changed. Ask its operator "
                "to put the old key back, or to reset your second factor."
            ) from None


def overview(request: Request) -> HttpResponse:
    context = {"second_factor": second_factor_of(request.user), "identity": identity_of(request.user)}
    return render(request, "settings/sign_in.html", context)


@login_not_required
def ask_for_code(request: Request) -> HttpResponse:
    return _allauth_view("authenticate")(request)


def confirm_with_code(request: Request) -> HttpResponse:
    return _allauth_view("reauthenticate")(request)


def _allauth_view(name: str) -> Callable[[Request], HttpResponse]:
    """Imported on first use, because its module loads 5 MB of support for security keys into the process."""
    view: Callable[[Request], HttpResponse] = import_string(f"allauth.mfa.base.views.{name}")
    return view


class Recorded:
    """Saves the change that one of django-allauth's views makes together with its event."""

    request: Request
    event: EventType

    def form_valid(self, form: Form) -> HttpResponse:
        with changing_second_factor(self.request.user, self.event):
            response: HttpResponse = super().form_valid(form)  # type: ignore[misc]
        return response


class TurnOn(Recorded, ActivateTOTPView):  # type: ignore[misc]
    event = EventType.SECOND_FACTOR_ADDED


class TurnOff(Recorded, DeactivateTOTPView):  # type: ignore[misc]
    event = EventType.SECOND_FACTOR_REMOVED


class ReplaceCodes(Recorded, GenerateRecoveryCodesView):  # type: ignore[misc]
    event = EventType.RECOVERY_CODES_REPLACED


turn_on = never_cache(TurnOn.as_view())
turn_off = TurnOff.as_view()
replace_codes = ReplaceCodes.as_view()
