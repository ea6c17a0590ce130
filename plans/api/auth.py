from django.http import HttpRequest
from ninja.security import HttpBearer

from plans.models import Project, User
from plans.queries.access import Actor, actor_with_token, get_project, require_whole_account


class Request(HttpRequest):
    """A request as the routes see it, once its token is known."""

    auth: Actor


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return actor_with_token(token.strip())


def project_of(request: Request, slug: str) -> Project:
    return get_project(request.auth, slug)


def user_of(request: Request) -> User:
    """The token's owner, for what lies outside any one project."""
    require_whole_account(request.auth)
    assert request.auth.user is not None
    return request.auth.user
