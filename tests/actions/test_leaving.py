"""What a person leaves behind when they are removed or demoted."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection, transaction

from plans.actions.accounts import accept_invitation, invite, withdraw_invitation
from plans.actions.tasks import assign_task, claim_task, complete_task, reopen_task
from plans.actions.teams import remove_member, set_role
from plans.emails.sending import send_due_emails
from plans.errors import NotFound, PlannerError
from plans.models import Email, Role, User
from plans.queries.accounts import invitation_link
from tests.cast import join
from tests.scenes import approved
from tests.smtp import smtp_server
from tests.stack import PASSWORD, free_port

ENDINGS = {
    "removed": lambda lead, team, user: remove_member(lead, team, user),
    "demoted": lambda lead, team, user: set_role(lead, team, user, Role.VIEWER),
}


def accept(invitation):
    key = invitation_link(invitation.pk).rstrip("/").rpartition("/")[2]
    return accept_invitation(key, name="New", password=PASSWORD)


@pytest.mark.parametrize(
    "end",
    [
        ENDINGS["removed"],
        lambda lead, team, user: set_role(lead, team, user, Role.MEMBER),
        lambda lead, team, user: User.objects.filter(pk=user.pk).update(is_active=False),
    ],
    ids=["removed", "demoted", "switched off"],
)
def test_an_invitation_ends_with_its_senders_lead(lead, team, end):
    other = join("other@example.com", "Shop", Role.LEAD)
    theirs, ours = (
        invite(other, team, "a@example.com", Role.LEAD),
        invite(lead, team, "b@example.com", Role.MEMBER),
    )
    end(lead, team, other.user)
    with pytest.raises(NotFound, match="withdrawn"):
        accept(theirs)
    assert accept(ours).email == "b@example.com"


def test_an_invitation_that_was_withdrawn_or_replaced_is_not_emailed(lead, team, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.SENDS_EMAIL, settings.EMAIL_HOST, settings.EMAIL_PORT = True, "127.0.0.1", free_port()
    withdraw_invitation(lead, team, invite(lead, team, "a@example.com", Role.LEAD).pk)
    for role in [Role.LEAD, Role.VIEWER]:
        invite(lead, team, "b@example.com", role)
    with smtp_server(settings.EMAIL_PORT):
        send_due_emails()
    assert list(Email.objects.order_by("pk").values_list("status", flat=True)) == [
        "cancelled",
        "cancelled",
        "sent",
    ]


def test_a_reopened_task_does_not_wait_for_someone_who_has_left(lead, member, team):
    project = approved(lead)
    assign_task(lead, project, "P1.1.1", member.name)
    complete_task(member, project, "P1.1.1")
    remove_member(lead, team, member.user)
    assert reopen_task(lead, project, "P1.1.1").assignee is None


def overlap(first, second):
    """Starts `second` in a thread while `first` is done but not committed. It may be refused."""
    ended = threading.Event()

    def run():
        try:
            with suppress(PlannerError):
                second()
        finally:
            connection.close()
            ended.set()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            first()
            running = pool.submit(run)
            ended.wait(0.3)  # It ends this early only if it took no lock that `first` holds.
        running.result()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("taking", ["claim", "assignment"])
@pytest.mark.parametrize("order", [1, -1], ids=["taken first", "ended first"])
def test_no_task_stays_with_someone_whose_role_ended_at_that_moment(
    lead, member, team, ending, taking, order
):
    project = approved(lead)
    take = {
        "claim": lambda: claim_task(member, project, "P1.1.1"),
        "assignment": lambda: assign_task(lead, project, "P1.1.1", member.name),
    }[taking]
    overlap(*[take, lambda: ENDINGS[ending](lead, team, member.user)][::order])
    assert not team.memberships.filter(role=Role.MEMBER).exists()
    assert project.tasks.values_list("status", "assignee").get(key="P1.1.1") == ("todo", None)


def test_an_upgrade_finds_who_sent_each_invitation(lead, team):
    other = join("other@example.com", "Shop", Role.LEAD)
    invite(other, team, "a@example.com", Role.LEAD)
    invite(lead, team, "b@example.com", Role.MEMBER)
    team.invitations.update(invited_by=None)
    remove_member(lead, team, other.user)
    import_module("plans.migrations.0007_find_inviters").find_inviters(apps, None)
    assert list(team.invitations.values_list("email", "invited_by")) == [("b@example.com", lead.user.pk)]
