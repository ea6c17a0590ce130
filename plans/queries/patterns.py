from plans.domain import patterns
from plans.domain.errors import NotFound
from plans.domain.phrases import excerpt
from plans.models import Finding, Pattern, Team


def get_pattern(team: Team, pattern_id: int) -> Pattern:
    pattern = team.patterns.filter(pk=pattern_id).first()
    if pattern is None:
        raise NotFound(f"{team} has no pattern {pattern_id}.")
    return pattern


def suggested_pattern(finding: Finding) -> patterns.Pattern:
    """A first wording, for a person to improve."""
    stack = (
        item.split()[0].strip("`,:").lower()[:60]
        for item in finding.project.overview.get("stack", ())
        if item.strip()
    )
    lesson = finding.task.note if finding.task else ""
    parts = [
        f"A review found this, so guard against it: {finding.title}",
        "" if finding.detail.rstrip(". ").endswith(finding.title.rstrip(". ")) else finding.detail,
        lesson and f"The fix: {lesson}",
    ]
    return patterns.Pattern(
        excerpt(finding.title, 120), tuple(dict.fromkeys(stack)), "\n\n".join(filter(None, parts))
    )
