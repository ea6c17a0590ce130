import io
import re
import zipfile
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.domain.repository import Repository
from plans.models import Pattern, Project
from tests.builders import element, sound_plan, task
from tests.cast import work_queued_runs
from tests.scenes import approved, drafted, review, send, work_all
from tests.web.admin.pages import at, said, staff
from tests.web.portal.arrange import file, planned

DESIGN = """# Orders

## Requirements

- The system shall store each order.

## API

- `POST /orders` makes an order.

## Data model

```sql
CREATE TABLE orders (id serial PRIMARY KEY, %s text);
```
"""
FILES = "/projects/build/files/"


@pytest.fixture
def orders(lead, team):
    uploads = [Upload("design.md", (DESIGN % "note").encode())]
    plan_new_project(lead, team, ProjectSettings(name="Orders", blueprint=True), uploads)
    work_queued_runs()
    return Project.objects.get()


@pytest.fixture
def shop(lead):
    tasks = [
        task("P1.1.1", files=["shop/pay.py", "tests/test_pay.py"], gates=["pytest -k pay"]),
        task("P1.1.2", files=["shop/<b>mail.py"]),
    ]
    repository = Repository(name="shop", existing=("shop/pay.py",), new=("tests/test_pay.py",))
    return drafted(lead, sound_plan(*tasks, repository=repository))


def test_files_are_searched_and_show_their_owners_and_whether_they_exist(shop, portal):
    rows = portal.get(FILES, {"q": "PAY"}).context["rows"]
    assert [(path, state, [owner.key for owner in owners]) for path, state, owners in rows] == [
        ("shop/pay.py", "existing", ["P1.1.1"]),
        ("tests/test_pay.py", "new", ["P1.1.1"]),
    ]
    assert "shop/&lt;b&gt;mail.py" in portal.get(FILES).text


def test_a_file_shows_what_a_change_to_it_touches(shop, portal):
    page = portal.get(FILES, {"file": "shop/pay.py"}).text
    assert re.findall(r'class="cited" href="\S+/tasks/([\w.]+)/"', page)[:2] == ["P1.1.1", "P1.1.2"]
    assert ("<code>tests/test_pay.py" in page, 'data-copy="pytest -k pay"' in page) == (True, True)


def test_a_member_uploads_and_removes_a_snapshot(shop, member, viewer, browse):
    client, packed = browse(member), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("shop/pay.py", "PAID = 1")
        archive.writestr(".env", "KEY=1")
    assert client.post(f"{FILES}snapshot/").status_code == 422
    page = client.post(f"{FILES}snapshot/", {"file": file("repo.zip", packed.getvalue())}, follow=True).text
    assert "secrets: .env" in page
    assert f"{FILES}snapshot/" not in browse(viewer).get(FILES).text
    assert "There is no snapshot" in client.post(f"{FILES}snapshot/remove/", follow=True).text


def test_the_blueprint_links_its_contracts_to_the_design(orders, portal):
    response = portal.get("/projects/orders/blueprint/")
    assert response.text.count(">Passes<") == 7
    assert ("<code>/orders</code>" in response.text, "<h3>orders" in response.text) == (True, True)
    links = re.findall(r'href="([^"]+)">design.md:', response.text)
    assert [portal.get(unescape(link)).status_code for link in links] == [200, 200]


def test_a_check_that_failed_or_never_ran_is_not_shown_as_passed(lead, team, portal):
    project = planned(lead, team, sound_plan(elements=[element("R1")]))
    page = portal.get(f"{project.get_absolute_url()}blueprint/").text
    assert [page.count(word) for word in [">1 fault<", ">Passes<", ">Not checked<"]] == [1, 1, 5]


def test_a_lead_reads_a_high_change_and_frees_its_tasks(orders, lead, member, portal, browse):
    approve_plan(lead, orders)
    orders.refresh_from_db()
    upload_documents(lead, orders, [Upload("design.md", (DESIGN % "remark").encode())])
    report = orders.schema_reports.get()
    address, held = f"/projects/orders/schema/{report.pk}/", report.held_tasks.first()
    assert address in portal.get("/projects/orders/schema/").text
    page = said(browse(member).get(address))
    shown = ["Would lose data", "may be a rename", 'DROP COLUMN "note"', 'ADD COLUMN "note"', f"/{held.key}/"]
    assert [text for text in shown if text not in page] == []
    assert (f"{address}approve/" in page, f"{address}approve/" in portal.get(address).text) == (False, True)
    assert "Backed up" in portal.post(f"{address}approve/", {"reason": "Backed up"}, follow=True).text
    assert not orders.tasks.filter(status="blocked").exists()


def test_a_member_adds_edits_and_removes_a_pattern(team, member, viewer, browse):
    client, library = browse(member), f"/settings/patterns/{team.slug}/"
    typed = {"name": "Money", "keywords": "Stripe, card payment", "text": "Keep cents. <script>x</script>"}
    assert "&lt;script&gt;x" in client.post(f"{library}new/", typed, follow=True).text
    again = client.post(f"{library}new/", typed)
    assert (again.status_code, 'value="Stripe, card payment"' in again.text) == (409, True)
    address = f"{library}{team.patterns.get(name='Money').pk}/"
    assert 'value="Stripe, card payment"' in client.get(address).text
    client.post(address, typed | {"name": "Cents"})
    assert team.patterns.get(name="Cents").keywords == ["Stripe", "card payment"]
    page = browse(viewer).get("/settings/patterns/").text
    assert ("Cents" in page, library in page) == (True, False)
    client.post(f"{address}remove/")
    assert not team.patterns.filter(name="Cents").exists()


def test_a_finding_becomes_a_pattern_once_it_is_fixed(lead, team, portal):
    project = approved(lead)
    send(lead, project, review("`a.py:1` A refund is paid twice"))
    address = f"/projects/build/findings/{project.findings.get().pk}/pattern/"
    assert "Save the pattern" not in portal.get(address).text
    work_all(lead, project)
    assert "guard against it" in portal.get(address).text
    portal.post(address, {"name": "Pay once", "keywords": "refund", "text": "Lock the order."})
    assert team.patterns.get(name="Pay once").text == "Lock the order."


def test_the_admin_edits_patterns_through_the_actions(lead, team):
    browser, events = staff(lead), team.chain.events.count()
    browser.save(at(Pattern, "add"), {"team": team.pk, "name": "Money", "keywords": "a\nb", "text": "Cents."})
    pattern = team.patterns.get(name="Money")
    browser.save(at(pattern), {"text": "Whole cents."})
    assert team.patterns.get(name="Money", text="Whole cents.").keywords == ["a", "b"]
    browser.post(at(pattern, "delete"), {"post": "yes"})
    assert (team.patterns.filter(name="Money").exists(), team.chain.events.count()) == (False, events + 3)


def test_queries_do_not_grow_with_the_plan(lead, team, portal):
    def queries(size):
        keys = [f"P{1 + n % 2}.{1 + n // 20}.{1 + n % 20}" for n in range(size)]
        plan = sound_plan(
            *(task(key, after=keys[max(n - 2, 0) : n - 1][: n > 1]) for n, key in enumerate(keys))
        )
        project, counts = planned(lead, team, plan, name=f"Size {size}"), []
        for page in ["graph/", "graph/?phase=1&group=P1.1", "files/", "files/?file=shop/a.py", "blueprint/"]:
            with CaptureQueriesContext(connection) as captured:
                assert portal.get(project.get_absolute_url() + page).status_code == 200
            counts.append(len(captured))
        return counts

    assert queries(4) == queries(90)
    assert queries(210) == queries(400)  # These fold into groups.
