from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_sameorigin

from plans.domain.errors import NotFound
from plans.emails.letters import letter_of
from plans.models import Email
from plans.queries.outbox import readable_emails
from plans.views.requests import Request

ROWS_A_PAGE = 50
# An email's styles are inline. The sandbox gives it no script, no form and no origin.
EMAIL_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"


def outbox(request: Request) -> HttpResponse:
    page = Paginator(readable_emails(request.actor).defer("facts"), ROWS_A_PAGE).get_page(
        request.GET.get("page")
    )
    return render(request, "settings/outbox.html", {"page": page, "sends_email": settings.SENDS_EMAIL})


@never_cache
def email(request: Request, email_id: int) -> HttpResponse:
    found = _get_email(request, email_id)
    return render(request, "settings/email.html", {"email": found, "text": letter_of(found).text})


@never_cache
@xframe_options_sameorigin
def email_html(request: Request, email_id: int) -> HttpResponse:
    html = letter_of(_get_email(request, email_id)).html
    return HttpResponse(html, headers={"Content-Security-Policy": EMAIL_POLICY})


def _get_email(request: Request, email_id: int) -> Email:
    found = readable_emails(request.actor).filter(pk=email_id).first()
    if found is None:
        raise NotFound(f"Your outbox has no email {email_id}.")
    return found
