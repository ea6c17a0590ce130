import html
import logging
import re
import threading

import pytest
from django.core import serializers
from django.test import Client
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from plans.actions.notices import gather_notices
from plans.actions.outbox import claim_post
from plans.actions.projects import delete_project
from plans.actions.questions import ask_about_task
from plans.actions.receivers import add_receiver
from plans.actions.tasks import assign_task, comment_on_task
from plans.emails.sending import send_due_emails
from plans.hosts import AllowedHosts
from plans.models import Event, Post, Receiver
from plans.posts.sending import send_due_posts, send_from
from tests.builders import task
from tests.cast import Api
from tests.listener import SECRET_PATH, listening
from tests.scenes import approved, work_all
from tests.stack import free_port

RECEIVERS = "/teams/shop/receivers"


@pytest.fixture(autouse=True)
def loopback_is_allowed(settings):
    settings.RECEIVER_HOSTS, settings.NOTICE_SECONDS = AllowedHosts.parse("127.0.0.1"), 0


@pytest.fixture
def server():
    with listening() as server:
        yield server


def deliver():
    """What the sweeper would do after any wait, in this thread."""
    gather_notices()
    Post.objects.update(due_at=timezone.now())
    for receiver in Receiver.objects.all():
        send_from(claim_post(receiver.pk))


def statuses():
    return list(Post.objects.order_by("pk").values_list("status", flat=True))


def test_a_webhook_gets_each_notice_signed_and_a_channel_gets_the_burst(lead, member, team, server):
    secret = add_receiver(lead, team, name="Bot", kind="webhook", url=server.url).secret
    add_receiver(lead, team, name="Chat", kind="slack", url=server.url)
    project = approved(lead, task("P1.1.1"), task("P2.1.1", "Pay it back"), require_review=False)
    ask_about_task(member, project, "P2.1.1", "Which bank?")
    work_all(lead, project)
    deliver()
    *signed, chat = server.heard
    asked, finished = (Webhook(secret).verify(each.body, each.headers) for each in signed)
    assert (asked["type"], finished["type"]) == ("task.asked", "phase.completed")
    assert asked["data"] == {
        "kind": "question",
        "project": {"name": "Build", "slug": "build"},
        "actor": member.name,
        "target": "P2.1.1",
        "headline": "P2.1.1 waits for an answer",
        "title": "Pay it back",
        "detail": "Which bank?",
        "url": "http://127.0.0.1:8000/projects/build/tasks/P2.1.1/",
    }
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(signed[0].body, signed[1].headers)
    assert chat.json["text"].splitlines() == [
        "_Build_",
        f"• P2.1.1 waits for an answer · Pay it back · Which bank? <{asked['data']['url']}|Open>",
        "• Phase 1 is complete · Part 1 <http://127.0.0.1:8000/projects/build/|Open>",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<!channel> <!subteam^S1> <@U1> <@&12> <#C1> @channel @all @here @everyone #general ~town-square",
        "<https://evil.test|Open> [Open](evil) ![a](b) http://evil evil.com www.1 10.0.0.1 P1.TV",
        "mailto:a tel:1 evil。com evil.\u00adcom &#64;here &lt;!here&gt; \u202e\n# Heading\n```",
    ],
)
def test_peoples_text_makes_no_mention_link_or_heading_in_chat(lead, member, team, server, text):
    add_receiver(lead, team, name="Chat", kind="slack", url=server.url)
    project = approved(lead, task("P1.1.1"))
    project.tasks.update(title=text)
    type(project).objects.update(name=text)
    ask_about_task(member, project, "P1.1.1", text)
    deliver()
    heading, line = server.heard[0].json["text"].splitlines()
    assert (heading[0], line[0], line.endswith("/tasks/P1.1.1/|Open>")) == ("_", "•", True)
    theirs = heading + line.rpartition("<")[0].replace("P1.1.1", "")
    assert not re.search("[<>\u202e]", theirs)
    assert not re.search(r"[@#~<.:。\]][^\s\u200b]", html.unescape(theirs))
    assert html.unescape(line).replace("\u200b", "").count(text[:20]) == 2


def test_a_long_burst_fits_in_one_chat_message(lead, member, team, server):
    add_receiver(lead, team, name="Chat", kind="slack", url=server.url)
    project = approved(lead)
    for number in range(60):
        comment_on_task(lead, project, "P1.1.1", f"@member {number}")
    deliver()
    [text] = (each.json["text"] for each in server.heard)
    assert len(text) <= 2000
    assert text.count("has a comment") + int(re.search(r"And (\d+) more", text)[1]) == 60


def test_what_a_receiver_missed_arrives_in_order_and_under_the_same_id(lead, member, team):
    port = free_port()
    add_receiver(lead, team, name="Bot", kind="webhook", url=f"http://127.0.0.1:{port}/")
    project = approved(lead)
    for word in ["one", "two", "three"]:
        comment_on_task(lead, project, "P1.1.1", f"@member {word}")
    deliver()
    assert claim_post(Receiver.objects.get().pk) is None
    with listening(port, answer=lambda _: 503) as starting:
        deliver()
    with listening(port) as server:
        deliver()
        deliver()
    assert [each.json["data"]["detail"][8:] for each in server.heard] == ["one", "two", "three"]
    assert [(each.headers["webhook-id"], each.body) for each in starting.heard] == [
        (server.heard[0].headers["webhook-id"], server.heard[0].body)
    ]
    assert len({each.headers["webhook-id"] for each in server.heard}) == 3


def test_a_post_that_the_receiver_chokes_on_holds_up_no_other(lead, member, team):
    with listening(answer=lambda handler: 500 if b"bad" in handler.server.heard[-1].body else 204) as server:
        add_receiver(lead, team, name="Bot", kind="webhook", url=server.url)
        project = approved(lead)
        for word in ["bad", "good"]:
            comment_on_task(lead, project, "P1.1.1", f"@member {word}")
        deliver()
        deliver()
    assert statuses() == ["queued", "sent"]


@pytest.mark.django_db(transaction=True)
def test_a_receiver_that_hangs_holds_up_no_write_email_or_other_receiver(
    lead, member, team, server, settings, mailoutbox
):
    settings.SENDS_EMAIL, released = True, threading.Event()
    with listening(answer=lambda _: released.wait(30) and 200) as hanging:
        add_receiver(lead, team, name="A", kind="slack", url=hanging.url)
        add_receiver(lead, team, name="B", kind="slack", url=server.url)
        project = approved(lead, task("P1.1.1"), task("P1.1.2"))
        assign_task(lead, project, "P1.1.1", member.name)
        gather_notices()
        stuck, other = send_due_posts()
        other.join()
        assign_task(lead, project, "P1.1.2", member.name)
        gather_notices()
        [other] = send_due_posts()
        other.join()
        send_due_emails()
        assert (len(server.heard), len(mailoutbox), stuck.is_alive()) == (2, 2, True)
        released.set()
        stuck.join()
    assert (len(hanging.heard), statuses()) == (2, ["sent"] * 4)


def test_a_lead_adds_tests_and_removes_a_receiver_and_its_address_shows_nowhere(lead, caplog):
    caplog.set_level(logging.DEBUG)
    api, portal, answers = Api(lead), Client(), iter([200, 302])
    portal.force_login(lead.user)
    with listening(answer=lambda _: next(answers)) as server:
        added = api.post(RECEIVERS, {"name": "Bot", "kind": "webhook", "url": server.url}).json()
        one, page = f"{RECEIVERS}/{added['id']}", f"/settings/receivers/shop/{added['id']}/"
        assert len({api.post(f"{one}/test", {}).json()["id"] for _ in range(2)}) == 1
        deliver()
        portal.post(f"{page}test/")
        deliver()
    event = Webhook(added["secret"]).verify(server.heard[0].body, server.heard[0].headers)
    assert (event["type"], statuses()) == ("receiver.tested", ["sent", "failed"])
    shown = [
        api.get(RECEIVERS).text,
        api.get(f"{one}/deliveries").text,
        portal.get(page).text,
        portal.get("/settings/receivers/").text,
        portal.post(
            "/settings/receivers/shop/new/", {"name": "Bot", "kind": "slack", "url": server.url}
        ).text,
        serializers.serialize("json", [*Receiver.objects.all(), *Post.objects.all(), *Event.objects.all()]),
        caplog.text,
    ]
    assert ["follows no redirect" in each for each in shown[:3]] == [False, True, True]
    assert ("Failing" in shown[3], "already has a receiver" in shown[4]) == (True, True)
    assert not [each for each in shown if SECRET_PATH[7:] in each or added["secret"] in each]
    assert (api.delete(one).status_code, api.delete(one).status_code, statuses()) == (204, 404, [])


def test_an_address_that_could_never_be_used_is_refused_without_being_repeated(lead, settings):
    settings.RECEIVER_HOSTS, api = AllowedHosts(), Api(lead)
    starts = """https://127.0.0.1 https://[::1] https://[::ffff:127.0.0.1] https://LOCALHOST https://2130706433
        https://0x7f.1 https://0177.0.0.1 https://127.1 http://chat.invalid https://a:b@chat.invalid file:// https://
        https://chat.invalid:99999 https://chat.invalid:0 https://chat.invalid:x https://[ chat.invalid"""
    for start in starts.split():
        answer = api.post(RECEIVERS, {"name": "Chat", "kind": "slack", "url": start + SECRET_PATH})
        assert (answer.status_code, "very-secret" in answer.text) == (422, False), start


@pytest.mark.parametrize(
    ("setting", "value", "error"),
    [("RECEIVER_HOSTS", AllowedHosts(), "not public"), ("SECRET_KEY", "another", "another secret key")],
)
def test_a_changed_setting_stops_the_next_post_and_says_why(
    lead, team, server, settings, setting, value, error
):
    add_receiver(lead, team, name="Chat", kind="slack", url=server.url)
    project = approved(lead, require_review=False)
    work_all(lead, project)
    setattr(settings, setting, value)
    deliver()
    assert (server.heard, error in Post.objects.get().error) == ([], True)
    delete_project(lead, project, "build")
    assert statuses() == []
