"""Reading a Markdown review, and the two findings that most samples hold."""

from textwrap import dedent

from plans.reports import read_report


def read(text):
    return read_report("review.md", dedent(text).encode())


def found(text):
    return [(finding.severity, finding.location, finding.title) for finding in read(text).findings]


CENTS = ("high", "shop/refunds.py:40-52", "Cents are dropped")
RETRY = ("medium", "shop/mail.py:7", "The retry never stops")
