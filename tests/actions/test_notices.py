from dataclasses import replace
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from plans.actions import run_work
from plans.actions.changes import changing_project
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan, import_plan
from plans.actions.notices import gather_notices
from plans.actions.questions import answer_about_task, ask_about_task
from plans.actions.runs import start_run
from plans.actions.tasks import assign_task, claim_task, comment_on_task, fail_task, sweep_claims
from plans.actions.teams import remove_member
from plans.emails.letters import letter_of
from plans.emails.sending import send_due_emails
from plans.jobs.runs import work_run
from plans.models import Email, EventType, Notice, Project, Role, User
from plans.queries.accounts import readable_emails
from tests.builders import sound_plan, task
from tests.cast import Api, join, sample_uploads
from tests.scenes import QUESTION, approved, at_once, drafted, plan_file

TASKS = "/projects/build/tasks"


@pytest.fixture(autouse=True)
def no_pause(settings):
    settings.NOTICE_SECONDS = 0


@pytest.fixture
def build(lead, member, viewer):
    project = approved(lead, task("P1.1.1"), task("P1.1.2"), task("P1.1.3"), retries=1)
    assert told() == {}
    return project


def told():
    """The headlines that each person is sent, since the last call."""
    Email.objects.all().delete()
    gather_notices()
    emails = {email.recipient.partition("@")[0]: email for email in Email.objects.all()}
    assert len(emails) == Email.objects.count()
    return {name: [each["headline"] for each in email.facts["notices"]] for name, email in emails.items()}


def test_an_agents_question_reaches_the_leads_and_the_owner_of_its_token(build, lead, member):
    for number, owner in [(1, lead), (2, member)]:
        api = Api(owner)
        claim = api.post(f"{TASKS}/P1.1.{number}/claim", {"agent": "bot"}).json()["claim"]
        api.post(f"{TASKS}/P1.1.{number}/ask", {"claim": claim, "question": "Which <b>bank</b>?"})
    first, second = "P1.1.1 waits for an answer", "P1.1.2 waits for an answer"
    assert told() == {"lead": [first, second], "member": [second]}
    email = readable_emails(lead).get()
    letter = letter_of(email)
    assert email.subject == f"Build: {first}, and 1 more"
    assert ("/tasks/P1.1.1/" in letter.text, "Which <b>bank</b>?" in letter.text) == (True, True)
    assert "<b>" not in letter.html


def test_a_task_is_news_once_it_has_no_try_left(build, lead, member):
    fail_task(member, build, "P1.1.1", claim_task(member, build, "P1.1.1", "bot").claim, "Red.")
    assert told() == {}
    claim_task(member, build, "P1.1.1", "bot")
    build.tasks.update(claim_expires_at=timezone.now())
    sweep_claims()
    assert told() == {"lead": ["P1.1.1 failed"], "member": ["P1.1.1 failed"]}


@pytest.mark.parametrize(("agent", "people"), [("bot", {"lead"}), ("", set())])
def test_the_failure_of_ones_agent_is_news_and_ones_own_is_not(build, lead, agent, people):
    api = Api(lead)
    for _ in range(2):
        claim = api.post(f"{TASKS}/P1.1.1/claim", {"agent": agent}).json()["claim"]
        api.post(f"{TASKS}/P1.1.1/fail", {"claim": claim, "reason": "Red."})
    assert set(told()) == people


def test_a_plan_and_a_draft_wait_for_the_leads_who_did_not_make_them(lead, member):
    project = drafted(lead, sound_plan())
    join("second@example.com", "Shop", Role.LEAD)
    assert told() == {"second": ["The plan waits for approval"]}
    approve_plan(lead, project)
    import_plan(member, project, [plan_file(sound_plan(task("P1.1.1", "Other")))])
    assert told() == {name: ["A draft waits for approval"] for name in ["lead", "second"]}


def test_a_risky_change_to_the_schema_waits_for_the_leads(project, lead, member):
    approve_plan(lead, project)
    told()
    for columns, news in [("id int, note text", {}), ("id int", {"lead": ["A risky change"]})]:
        upload_documents(member, project, [Upload("schema.sql", f"CREATE TABLE notes ({columns});".encode())])
        if not news:
            work_run(start_run(lead, project).pk)
            approve_plan(lead, project)
        assert {name: [line[:14] for line in lines] for name, lines in told().items()} == news


def test_a_run_tells_of_its_failure_its_plan_and_its_new_questions(empty_project, lead, member):
    upload_documents(member, empty_project, sample_uploads())

    def begin():
        return run_work.claim_run(start_run(member, empty_project).pk)

    run_work.fail_run(run := begin(), "No model.")
    assert told() == {name: [f"{run} failed"] for name in ["lead", "member"]}
    plan = sound_plan(questions=[QUESTION])
    run_work.succeed_run(run := begin(), plan)
    asks = f"{run} asks 1 question"
    assert told() == {"lead": [asks, "The plan waits for approval"], "member": [asks]}
    run_work.succeed_run(begin(), replace(plan, goal="Another goal."))
    assert "member" not in told()


def test_assignments_and_mentions_come_as_one_email_and_never_to_their_author(build, lead, member):
    assign_task(lead, build, "P1.1.1", member.name)
    Api(lead).post(f"{TASKS}/P1.1.2/assign", {"assignee": lead.name})
    comment_on_task(lead, build, "P1.1.3", "@member, @viewer@example.com and @lead: look. @outsider too.")
    mention = "P1.1.3 has a comment with a mention"
    assert build.tasks.get(key="P1.1.2").assignee == lead.user
    assert told() == {"member": [mention, f"P1.1.1 is assigned to {member.name}"], "viewer": [mention]}


def test_what_no_longer_waits_is_not_sent(build, lead, member):
    ask_about_task(member, build, "P1.1.1", "Which bank?")
    answer_about_task(member, build, "P1.1.1", "Ours.")
    for address in [member.name, ""]:
        assign_task(lead, build, "P1.1.2", address)
    assert (told(), Notice.objects.count()) == ({}, 0)


def test_each_person_chooses_kinds_and_an_older_script_changes_none(build, lead, member, client):
    api, account = Api(member), {"name": "", "timezone": "", "phase_emails": True}
    api.put("/account", account | {"assignment_emails": False})
    assert api.put("/account", account).json()["assignment_emails"] is False
    assign_task(lead, build, "P1.1.1", member.name)
    comment_on_task(lead, build, "P1.1.1", "@member")
    assert told() == {"member": ["P1.1.1 has a comment with a mention"]}
    client.force_login(member.user)
    client.post("/settings/", {"question_emails": "on"})
    assert [name for name, value in api.get("/account").json().items() if value is True] == [
        "question_emails"
    ]


def test_nobody_is_sent_an_email_after_leaving_or_being_deactivated(build, lead, member, viewer, settings):
    settings.SENDS_EMAIL = True
    comment_on_task(lead, build, "P1.1.1", "@member @viewer")
    assert set(told()) == {"member", "viewer"}
    remove_member(lead, build.team, member.user)
    User.objects.filter(pk=viewer.user.pk).update(is_active=False)
    send_due_emails()
    assert [email.status for email in Email.objects.all()] == ["cancelled"] * 2


def test_the_sample_tells_nobody(build, lead, member):
    Project.objects.update(sample=True)
    assign_task(lead, build, "P1.1.1", member.name)
    assert told() == {}


def test_a_title_adds_no_link_or_header_to_an_email(build, lead, member, settings, mailoutbox):
    settings.SENDS_EMAIL, text = True, '<a href="x">y</a> https://evil.test www.evil.test\r\nBcc: a@evil.test'
    build.tasks.update(title=text)
    Project.objects.update(name=text)
    assign_task(lead, build, "P1.1.1", member.name)
    gather_notices()
    send_due_emails()
    [sent] = mailoutbox
    assert (sent.recipients(), sent.message()["Bcc"]) == ([member.name], None)
    for body in [sent.body, sent.alternatives[0].content.partition("<body")[2]]:
        assert ("evil.test" in body, "https://" in body, "evil.\u200btest" in body) == (False, False, True)
    assert '<a href="x"' not in body


def test_a_burst_is_held_until_it_pauses_but_not_for_ever(build, lead, member, settings):
    settings.NOTICE_SECONDS = 100

    def after(seconds):
        Notice.objects.update(created_at=F("created_at") - timedelta(seconds=seconds))
        return len(told().get("member", []))

    sent = []
    for number in range(11):
        comment_on_task(lead, build, "P1.1.1", f"@member {number}")
        sent.append(after(62))
    assert (sent, after(62)) == ([0] * 9 + [10, 0], 1)


def test_a_bulk_change_costs_a_few_queries_to_gather(build, lead, django_assert_max_num_queries):
    first = build.tasks.first()
    with changing_project(lead, build) as change:
        for number in range(200):
            change.record(EventType.TASK_COMMENTED, first, reason=f"@member {number}")
    with django_assert_max_num_queries(15):
        gather_notices()
    assert Email.objects.get().subject.endswith("and 199 more")


@pytest.mark.django_db(transaction=True)
def test_several_sweepers_tell_once(build, lead, member, caplog):
    assign_task(lead, build, "P1.1.1", member.name)
    at_once(lambda _: gather_notices(), range(4))
    assert (Email.objects.count(), caplog.text) == (1, "")
