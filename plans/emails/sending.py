"""Empties the outbox over SMTP."""

import logging
import smtplib
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMultiAlternatives

from plans.actions.outbox import claim_email, mark_sent, mark_unsent
from plans.emails.letters import letter_of
from plans.models import Email
from plans.text.phrases import excerpt

logger = logging.getLogger(__name__)


def send_due_emails() -> None:
    while settings.SENDS_EMAIL and (email := claim_email()):
        try:
            _message(email).send()
        except OSError as error:  # smtplib's errors are of this kind too.
            logger.warning("Could not send email %s: %s", email.pk, _in_words(error))
            mark_unsent(email, _in_words(error), for_good=_is_refused_for_good(error))
        else:
            mark_sent(email)


def _message(email: Email) -> EmailMultiAlternatives:
    letter, domain = letter_of(email), parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    # The same id at every try lets a mailbox fold the rare copy that arrives twice.
    headers = {"Message-ID": f"<planner.{email.pk}.{email.created_at:%Y%m%d%H%M%S%f}@{domain}>"}
    headers["Auto-Submitted"] = "auto-generated"
    message = EmailMultiAlternatives(email.subject, letter.text, to=[email.recipient], headers=headers)
    message.attach_alternative(letter.html, "text/html")
    return message


def _in_words(error: OSError) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        [(code, words)] = error.recipients.values()
    elif isinstance(error, smtplib.SMTPResponseException) and isinstance(error.smtp_error, bytes):
        code, words = error.smtp_code, error.smtp_error
    else:
        return str(error) or type(error).__name__
    return f"The mail server answered {code}: {excerpt(words.decode(errors='replace'), 300).rstrip('.')}."


def _is_refused_for_good(error: OSError) -> bool:
    """Only the recipient's refusal is final. A wrong password or sender is for the operator to mend."""
    return isinstance(error, smtplib.SMTPRecipientsRefused) and all(
        code >= 500 for code, _ in error.recipients.values()
    )
