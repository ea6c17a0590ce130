"""Teams, their members, and one's own account and tokens."""

from datetime import datetime

from ninja import Field, Query, Router, Schema, Status
from pydantic import AwareDatetime

from plans.actions import accounts, teams
from plans.errors import NotFound
from plans.models import Email, Role, Team, User
from plans.models.projects import bulk_of
from plans.queries.access import get_team, require_whole_account, visible_teams
from plans.queries.accounts import invitation_link, invited_to
from plans.web.api.requests import Page, Request, Window, project_of, user_of

router = Router(tags=["Teams and accounts"])
TEAM = "/teams/{slug:team_slug}"


class NewTeam(Schema):
    name: str


class TeamOut(NewTeam):
    slug: str


class NewRole(Schema):
    role: Role


class MemberOut(NewRole):
    email: str = Field(alias="user.email")
    name: str = Field(alias="user.name")


class Invited(NewRole):
    email: str


class InvitationOut(Invited):
    id: int
    link: str


class ListedInvitation(Schema):
    id: int = Field(alias="invitation.id")
    email: str = Field(alias="invitation.email")
    role: Role = Field(alias="invitation.role")
    expires_at: datetime = Field(alias="invitation.expires_at")
    link: str = Field(description="Empty once it no longer works.")
    email_status: Email.Status | None = Field(default=None, alias="email.status")
    email_error: str = Field(default="", alias="email.error")


class Account(Schema):
    name: str
    timezone: str
    phase_emails: bool
    question_emails: bool | None = None
    approval_emails: bool | None = None
    failure_emails: bool | None = None
    mention_emails: bool | None = None
    assignment_emails: bool | None = None


class AccountOut(Account):
    email: str


class NewToken(Schema):
    name: str
    project: str | None = Field(default=None, description="The slug of the one project that it opens.")
    expires_at: AwareDatetime | None = Field(default=None, description="Leave it out for a token that lasts.")


class TokenOut(Schema):
    id: int
    name: str
    hint: str
    project: str | None = Field(default=None, alias="project.slug")
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None = Field(description="To within five minutes.")


@router.get("/teams", response=Page[TeamOut])
def list_teams(request: Request, window: Query[Window]) -> object:
    require_whole_account(request.auth)
    return window.page(visible_teams(request.auth))


@router.post("/teams", response={201: TeamOut})
def add_team(request: Request, body: NewTeam) -> object:
    return Status(201, teams.create_team(request.auth, body.name))


@router.get(f"{TEAM}/members", response=Page[MemberOut])
def list_members(request: Request, team_slug: str, window: Query[Window]) -> object:
    require_whole_account(request.auth)
    return window.page(
        get_team(request.auth, team_slug).memberships.select_related("user").order_by("user__email")
    )


@router.patch(f"{TEAM}/members/{{email}}", response=NewRole)
def change_role(request: Request, team_slug: str, email: str, body: NewRole) -> object:
    team = get_team(request.auth, team_slug)
    teams.set_role(request.auth, team, _member(team, email), body.role)
    return body


@router.delete(f"{TEAM}/members/{{email}}", response={204: None})
def remove_member(request: Request, team_slug: str, email: str) -> object:
    """With your own address, you leave."""
    team = get_team(request.auth, team_slug)
    teams.remove_member(request.auth, team, _member(team, email))
    return Status(204, None)


@router.get(f"{TEAM}/invitations", response=Page[ListedInvitation])
def list_invitations(request: Request, team_slug: str, window: Query[Window]) -> object:
    invited = invited_to(request.auth, get_team(request.auth, team_slug))
    return {"items": invited[window.offset :][: window.limit], "count": len(invited)}


@router.post(f"{TEAM}/invitations", response={201: InvitationOut})
def invite(request: Request, team_slug: str, body: Invited) -> object:
    made = accounts.invite(request.auth, get_team(request.auth, team_slug), body.email, body.role)
    return Status(
        201, {"id": made.pk, "email": made.email, "role": made.role, "link": invitation_link(made.pk)}
    )


@router.delete(f"{TEAM}/invitations/{{int:invitation_id}}", response={204: None})
def withdraw_invitation(request: Request, team_slug: str, invitation_id: int) -> object:
    accounts.withdraw_invitation(request.auth, get_team(request.auth, team_slug), invitation_id)
    return Status(204, None)


@router.get("/account", response=AccountOut)
def read_account(request: Request) -> object:
    return user_of(request)


@router.put("/account", response=AccountOut)
def change_account(request: Request, body: Account) -> object:
    """A choice of emails that is left out stays as it is."""
    accounts.change_account(request.auth, user_of(request), **body.dict(exclude_none=True))
    return user_of(request)


@router.get("/tokens", response=Page[TokenOut])
def list_tokens(request: Request, window: Query[Window]) -> object:
    return window.page(user_of(request).tokens.select_related("project").defer(*bulk_of("project")))


@router.post("/tokens", response={201: dict[str, str]})
def add_token(request: Request, body: NewToken) -> object:
    """The `token` in the answer cannot be read again. It expires no later than the token that asks for it."""
    project = project_of(request, body.project) if body.project else None
    secret = accounts.create_token(
        request.auth, user_of(request), body.name, project=project, expires_at=body.expires_at
    )
    return Status(201, {"token": secret})


@router.delete("/tokens/{int:token_id}", response={204: None})
def revoke_token(request: Request, token_id: int) -> object:
    accounts.revoke_token(request.auth, user_of(request), token_id)
    return Status(204, None)


def _member(team: Team, email: str) -> User:
    if membership := team.memberships.filter(user__email=email.lower()).first():
        return membership.user
    raise NotFound(f"{email} is not in {team}.")
