import secrets

from plans.actions.changes import changing_account
from plans.actions.names import one_line
from plans.domain.errors import NotFound
from plans.models import EventType, Project, Token, User
from plans.queries.access import Actor, get_project

PREFIX = "pln_"  # Lets a secret scanner know one when it sees it.


def create_token(actor: Actor, user: User, name: str, *, project: Project | None = None) -> str:
    """Returns the secret, which cannot be read again. With a project, it opens that one alone."""
    name = one_line("The token's name", name, limit=100)
    secret = PREFIX + secrets.token_urlsafe(32)
    with changing_account(actor, user) as change:
        if project:
            project = get_project(Actor.person(user), project.slug)
        user.tokens.create(name=name, project=project, hint=secret[:8], digest=Token.digest_of(secret))
        change.record(EventType.TOKEN_CREATED, name, after={"project": project.slug if project else None})
    return secret


def revoke_token(actor: Actor, user: User, token_id: int) -> None:
    with changing_account(actor, user) as change:
        token = user.tokens.filter(pk=token_id).first()
        if token is None:
            raise NotFound("You have no such token. It may be revoked already.")
        token.delete()
        change.record(EventType.TOKEN_REVOKED, token.name)
