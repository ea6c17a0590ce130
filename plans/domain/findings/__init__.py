"""Findings from reviews and test runs: the value, its matching across reports, and its fix task."""

from plans.domain.findings.finding import Finding, FindingKind, Fingerprints, Severity, State
from plans.domain.findings.identity import pair_up
from plans.domain.findings.tasks import bundles, fix_task

__all__ = ["Finding", "FindingKind", "Fingerprints", "Severity", "State", "bundles", "fix_task", "pair_up"]
