"""Reads reviews and test reports in Markdown."""

from plans.domain.limits import Limits
from plans.formats.reports.report import FreeProse, ReadReport


def read_markdown(name: str, text: str, limits: Limits) -> ReadReport:
    raise FreeProse(name)
