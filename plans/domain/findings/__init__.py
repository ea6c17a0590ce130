"""What reviews and test runs find, how a finding is known again, and the task that it becomes."""

from plans.domain.findings.finding import Finding, FindingKind, Severity, State
from plans.domain.findings.identity import pair_up
from plans.domain.findings.tasks import bundles, fix_task

__all__ = ["Finding", "FindingKind", "Severity", "State", "bundles", "fix_task", "pair_up"]
