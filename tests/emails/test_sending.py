import re
import runpy
from urllib.parse import quote

import pytest
from aiosmtpd.smtp import AuthResult
from django.utils import timezone

from planner_site import settings as site_settings
from plans.actions.accounts import accept_invitation, invite, request_password_reset
from plans.emails.letters import letter_of
from plans.emails.sending import send_due_emails
from plans.errors import NotAllowed, NotFound
from plans.models import Email, Role
from plans.queries.accounts import readable_emails
from tests.builders import task
from tests.cast import Api, join
from tests.certificates import server_context
from tests.scenes import CLEAN, approved, at_once, phases, review, send, work_all
from tests.smtp import smtp_server
from tests.stack import PASSWORD, free_port


@pytest.fixture
def port(settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.SENDS_EMAIL, settings.EMAIL_HOST, settings.EMAIL_PORT = True, "127.0.0.1", free_port()
    return settings.EMAIL_PORT


def key_in(email):
    return re.search(r"http\S+", letter_of(email).text)[0].rstrip("/").rpartition("/")[2]


def test_the_email_tells_what_was_built_fixed_and_left(lead, port):
    title = "Refund <script>alert(1)</script> & more"
    project = approved(
        lead, task("P1.1.1", title), task("P1.1.2", "Ask the bank", manual=True), task("P2.1.1")
    )
    send(lead, project, review("`a.py:1` drops cents") + "\n### Low\n\n- `b.py:2` an odd name\n")
    work_all(lead, project)
    send(lead, project, CLEAN)
    with smtp_server(port) as mailbox:
        send_due_emails()
    [message] = mailbox
    text, html = (message.get_body([kind]).get_content() for kind in ["plain", "html"])
    assert message["Subject"] == "Build: phase 1 is complete (Part 1)"
    parts = [
        "Built",
        title,
        "Findings fixed",
        "drops cents",
        "still open",
        "odd name",
        "Ask the bank",
        "Phase 2",
    ]
    assert re.search(".*".join(map(re.escape, parts)), text, re.DOTALL | re.IGNORECASE)
    assert "<script>" not in html
    assert "&lt;script&gt;" in html


def test_with_smtp_down_a_phase_completes_and_its_email_follows_later(lead, port):
    project = approved(lead, require_review=False)
    work_all(lead, project)
    send_due_emails()
    assert (phases(project), Email.objects.get().status) == (["complete"], "queued")
    assert "refused" in Email.objects.get().error
    Email.objects.update(due_at=timezone.now())
    with smtp_server(port) as mailbox:
        send_due_emails()
        send_due_emails()
    assert (len(mailbox), Email.objects.get().status) == (1, "sent")


def test_an_address_that_is_gone_fails_alone(lead, port):
    join("gone@example.com", "Shop", Role.MEMBER)
    work_all(lead, approved(lead, require_review=False))
    with smtp_server(port):
        send_due_emails()
    assert dict(Email.objects.values_list("recipient", "status")) == {
        lead.name: "sent",
        "gone@example.com": "failed",
    }


@pytest.mark.django_db(transaction=True)
def test_several_senders_send_each_email_once(lead, member, viewer, port):
    work_all(lead, approved(lead, task("P1.1.1"), task("P2.1.1"), require_review=False))
    with smtp_server(port) as mailbox:
        at_once(lambda _: send_due_emails(), range(4))
    assert len(mailbox) == len({(message["To"], message["Subject"]) for message in mailbox}) == 6


def settings_for(url, monkeypatch):
    monkeypatch.setenv("EMAIL_URL", url)
    found = runpy.run_path(site_settings.__file__)
    return {name: value for name, value in found.items() if name.startswith("EMAIL_")}


def test_each_scheme_has_its_usual_port(monkeypatch):
    ports = {"smtp": 25, "smtp+tls": 587, "smtps": 465, "smtp+ssl": 465}
    assert {name: settings_for(f"{name}://localhost", monkeypatch)["EMAIL_PORT"] for name in ports} == ports


# aiosmtpd knows only STARTTLS as TLS, and warns of a sign-in over the other kind.
@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
@pytest.mark.parametrize("scheme", ["smtps", "smtp+tls"])
def test_the_password_goes_over_tls_and_only_to_a_server_with_a_good_certificate(
    lead, team, port, settings, monkeypatch, tmp_path, scheme
):
    password, logins, outcomes = "p@ss:w/rd#1", [], []
    url = f"{scheme}://me%40example.com:{quote(password, safe='')}@127.0.0.1:{port}"
    for name, value in settings_for(url, monkeypatch).items():
        setattr(settings, name, value)

    def sign_in(server, session, envelope, mechanism, given):
        logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=True)

    invite(lead, team, "new@example.com", Role.MEMBER)
    for name, trusted in [("127.0.0.1", False), ("other.test", True), ("127.0.0.1", True)]:
        tls = server_context(name, tmp_path, monkeypatch, trusted=trusted)
        options = (
            {"ssl_context": tls, "auth_require_tls": False} if scheme == "smtps" else {"tls_context": tls}
        )
        with smtp_server(port, authenticator=sign_in, auth_required=True, **options) as mailbox:
            Email.objects.update(due_at=timezone.now())
            send_due_emails()
        outcomes.append((len(mailbox), "CERTIFICATE_VERIFY_FAILED" in Email.objects.get().error))
    assert (outcomes, logins) == ([(0, True), (0, True), (1, False)], [("me@example.com", password)])


def test_a_lead_sees_each_invitations_link_and_which_bounced(lead, team, port, client):
    for name in ["gone", "new", "old"]:
        invite(lead, team, f"{name}@example.com", Role.MEMBER)
    team.invitations.filter(email="old@example.com").update(expires_at=timezone.now())
    with smtp_server(port):
        send_due_emails()
    gone, new, old = Api(lead).get("/teams/shop/invitations").json()["items"]
    assert (gone["email_status"], new["email_status"], old["link"]) == ("failed", "sent", "")
    client.force_login(lead.user)
    parts = ["gone@", "Not delivered", "answered 550: No such user.", f'value="{gone["link"]}"']
    parts += ["new@", "Email sent", "old@", "Expired"]
    assert re.search(".*".join(map(re.escape, parts)), client.get("/settings/teams/").text, re.DOTALL)


def test_an_invitation_makes_an_account_once(lead, team):
    invite(lead, team, "New@Example.com", Role.VIEWER)
    key = key_in(Email.objects.get())
    assert key not in str(Email.objects.values())
    assert accept_invitation(key, password=PASSWORD).memberships.get().role == "viewer"
    with pytest.raises(NotFound):
        accept_invitation(key, password=PASSWORD)


def test_an_invitation_never_opens_an_account_that_exists(lead, team, outsider):
    invite(lead, team, outsider.name, Role.MEMBER)
    with pytest.raises(NotAllowed):
        accept_invitation(key_in(Email.objects.get()), password="another long password")
    assert accept_invitation(key_in(Email.objects.get()), signed_in=outsider.user).memberships.count() == 2


def test_links_in_the_outbox_are_read_only_by_those_who_could_make_them(lead, member, outsider, team):
    admin = join("admin@example.com", "Elsewhere", Role.LEAD, admin=True)
    invite(lead, team, "new@example.com", Role.LEAD)
    request_password_reset(member.user)
    work_all(lead, approved(lead, require_review=False))
    kinds = [{email.kind for email in readable_emails(actor)} for actor in [lead, member, outsider, admin]]
    assert kinds == [{"phase", "invitation"}, {"phase"}, set(), {"password_reset"}]
