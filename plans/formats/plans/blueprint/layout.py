"""What the blueprint's pages share."""

from plans.domain.markdown import inline
from plans.domain.plan import Plan


def title(plan: Plan, page: str) -> str:
    return f"# {page}: {inline(plan.title)}" if plan.title else f"# {page}"
