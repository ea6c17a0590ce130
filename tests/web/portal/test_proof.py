"""Every page that says done says whether that is verified or reported."""

import pytest

from plans.actions.questions import ask_about_task
from plans.actions.tasks import claim_task, complete_task, renew_claim
from plans.domain.proof import CommandResult, Proof
from plans.emails.letters import letter_of
from plans.exports import export_plan
from plans.models import Email
from plans.queries.documents import Stage, notes_of, traced_elements
from plans.store.loading import load_plan
from tests.builders import element, task
from tests.scenes import approved, work_all
from tests.web.portal.arrange import HTMX

PLAN = "/projects/build/"
COMMIT = "c0ffee12" * 5
PROOF = Proof(
    commit=COMMIT, branch="work", files=("<i>.py",), commands=(CommandResult(command="pytest <b>", exit=0),)
)


@pytest.fixture
def project(lead):
    return approved(
        lead,
        task("P1.1.1", covers=["R1", "R2"]),
        task("P1.1.1.1", "Refund an order at the till", covers=["R3"], manual=True),
        task("P1.1.2", covers=["R2"], objective="It fails:\n\n```\n  assert <a> == `b`\n```"),
        elements=[element(f"R{n}") for n in (1, 2, 3)],
        branch="work",
        require_review=False,
    )


def test_verified_and_reported_are_told_apart(portal, lead, project):
    complete_task(lead, project, "P1.1.1", proof=PROOF)
    complete_task(lead, project, "P1.1.2", commit="abc1234")
    page = portal.get(f"{PLAN}tasks/P1.1.1/").text
    for words in ["Its gates passed at", "<code>pytest &lt;b&gt;</code>", "<code>&lt;i&gt;.py</code>"]:
        assert words in page
    assert "It came with no proof." in portal.get(f"{PLAN}tasks/P1.1.2/").text
    for address in ["board/", "history/"]:
        page = portal.get(f"{PLAN}{address}").text
        assert (page.count(">Verified<"), page.count(">Reported<")) == (1, 1)

    assert [note.state for note in notes_of(project, list(project.elements.all()))] == [
        "verified",
        "built",
        "built",
    ]
    assert [each.key for each in traced_elements(project, Stage.VERIFIED)] == ["R1"]

    work_all(lead, project)
    letter = letter_of(Email.objects.get(kind="phase")).text
    blueprint = "".join(export_plan(load_plan(project), "blueprint").values())
    assert (f"(verified, {COMMIT})" in letter, "(reported, abc1234)" in letter) == (True, True)
    assert (blueprint.count("**Proof:** verified"), "**Proof:** reported" in blueprint) == (1, True)


def test_a_running_task_shows_its_log_and_a_question_is_answered_on_its_page(portal, lead, project):
    address, claim = f"{PLAN}tasks/P1.1.2/", claim_task(lead, project, "P1.1.2", "bot").claim
    renew_claim(lead, project, "P1.1.2", claim, "<script>wrote a.py")
    page = portal.get(address).text
    assert "<pre>  assert &lt;a&gt; == `b`</pre>" in page
    polled = portal.get(address, headers=HTMX | {"HX-Target": "task-log"}).text
    assert ("&lt;script&gt;wrote a.py" in polled, polled.strip() in page) == (True, True)

    ask_about_task(lead, project, "P1.1.2", "Which bank?", claim)
    assert ">Question<" in portal.get(f"{PLAN}board/").text
    assert f"{address}answer/" in portal.get(address).text
    assert portal.post(f"{address}answer/", {"text": "Ours."}, headers=HTMX).status_code == 204
    assert "> Ours." in portal.get(f"{address}brief/", follow=True).text
