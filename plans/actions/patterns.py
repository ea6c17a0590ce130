"""A team's library of patterns. Plans made later take those whose keywords match."""

from collections.abc import Sequence

from plans.actions.changes import changing_team
from plans.actions.names import one_line, required_text
from plans.domain.errors import BadInput, WrongState
from plans.models import EventType, Finding, Pattern, Project, Role, Team
from plans.queries.access import Actor, require_role
from plans.queries.findings import get_finding
from plans.queries.patterns import get_pattern, suggested_pattern


def save_pattern(
    actor: Actor, team: Team, *, name: str, keywords: Sequence[str], text: str, pattern_id: int | None = None
) -> Pattern:
    """Adds one or, with `pattern_id`, changes it."""
    after = {
        "name": one_line("The pattern's name", name, limit=120),
        "keywords": [one_line("A keyword", word, limit=60) for word in keywords if word.strip()],
        "text": required_text("The pattern's text", text),
    }
    with changing_team(actor, team, Role.MEMBER) as change:
        pattern = Pattern(team=team) if pattern_id is None else get_pattern(team, pattern_id)
        if not after["keywords"]:
            raise BadInput("A pattern with no keyword would match no plan. Give one, such as postgres.")
        if team.patterns.filter(name=after["name"]).exclude(pk=pattern_id or 0).exists():
            raise WrongState(f"{team} already has a pattern called {after['name']!r}. Choose another name.")
        before = None if pattern_id is None else {field: getattr(pattern, field) for field in after}
        vars(pattern).update(after)
        pattern.save()
        change.record(EventType.PATTERN_SAVED, pattern.name, before=before, after=after)
    return pattern


def remove_pattern(actor: Actor, team: Team, pattern_id: int) -> None:
    with changing_team(actor, team, Role.MEMBER) as change:
        pattern = get_pattern(team, pattern_id)
        change.record(
            EventType.PATTERN_REMOVED,
            pattern.name,
            before={"keywords": pattern.keywords, "text": pattern.text},
        )
        pattern.delete()


def save_finding_as_pattern(
    actor: Actor,
    project: Project,
    finding_id: int,
    *,
    name: str = "",
    keywords: Sequence[str] = (),
    text: str = "",
) -> Pattern:
    """So that the next plan does not repeat the fault. What is not given comes from the finding and the stack."""
    finding = get_finding(project, finding_id)
    require_role(actor, project.team_id, Role.MEMBER)
    if finding.state != Finding.State.FIXED:
        raise WrongState(f"Finding {finding_id} is {finding.state}. Only a fixed one can become a pattern.")
    suggested = suggested_pattern(finding)
    return save_pattern(
        actor,
        project.team,
        name=name or suggested.name,
        keywords=keywords or suggested.keywords,
        text=text or suggested.text,
    )
