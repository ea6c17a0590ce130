import pytest
from django.urls import reverse

from plans import models
from plans.actions.accounts import invite
from plans.queries.history import events_of
from plans.web.admin.site import site
from tests.scenes import review, send
from tests.stack import PASSWORD
from tests.web.admin.pages import Browser, at, said, staff

# What each table offers to a superuser, and the least role that is offered the same.
TABLES = {
    "project": ("change", "member"),
    "phase": ("add change delete", "member"),
    "interface": ("add change delete", "member"),
    "group": ("add change delete", "member"),
    "task": ("add change delete", "member"),
    "dependency": ("add delete", "member"),
    "element": ("change", "member"),
    "finding": ("", None),
    "pattern": ("add change delete", "member"),
    "team": ("add", "lead"),
    "membership": ("add change delete", "lead"),
    "invitation": ("add delete", "lead"),
    "user": ("change", None),
    "event": ("", None),
    "revision": ("", None),
    "run": ("", None),
    "call": ("", None),
}
PAGES = ["changelist", "add", "change", "delete", "history"]
SECRETS = ["Shop", "Build", "build", "refund", "lead@example.com", "new@example.com"]


@pytest.fixture
def rows(build, lead, team):
    """One row of each table, all of the team Shop."""
    send(lead, build, review("`a.py:1` A refund is paid twice"))
    invite(lead, team, "new@example.com", models.Role.MEMBER)
    build.runs.create(engine="relay").calls.create(
        name="draft", attempt=1, schema={}, prompt="Plan a refund."
    )
    build.interfaces.create(position=0, name="Refund", definition="int", made_by="P1.1.1")
    own = {"user": lead.user, "team": team, "membership": team.memberships.get(user=lead.user)}
    own["event"] = events_of(build).first()
    own["pattern"] = team.patterns.first()
    return {model._meta.model_name: model.objects.first() for model in site._registry} | own


def address(row, page):
    return at(type(row) if page in {"changelist", "add"} else row, page)


def answers(browser, rows):
    """Each page is fetched, but for `change`, which anyone may read: that is sent an empty form."""

    def ask(row, page):
        return (browser.post if page == "change" else browser.get)(address(row, page)).status_code

    return {(name, page): ask(row, page) for name, row in rows.items() for page in PAGES}


def expected(offered):
    def status(name, page):
        if page in {"changelist", "history"}:
            return 200 if page == "changelist" else 302
        return "offered" if page in TABLES[name][0] and offered(name) else 403

    return {(name, page): status(name, page) for name in TABLES for page in PAGES}


def test_every_address_has_a_row():
    own = {"index", "login", "logout", "autocomplete", "jsi18n", "app_list"}
    names = {
        getattr(each, "name", None) for url in site.get_urls() for each in getattr(url, "url_patterns", [url])
    }
    assert names - {None} == own | {f"plans_{name}_{page}" for name in TABLES for page in PAGES}


@pytest.mark.parametrize("role", ["superuser", "lead", "member", "viewer"])
def test_the_role_decides_what_is_offered(rows, root, role, request):
    browser = root if role == "superuser" else staff(request.getfixturevalue(role))

    def offered(name):
        least = TABLES[name][1]
        own_account = name == "user" and role == "lead"
        return role == "superuser" or own_account or (least and models.Role(role).includes(least))

    wanted = expected(offered)
    if role in {"member", "viewer"}:  # Invitations are for leads' eyes.
        wanted |= {("invitation", page): 404 for page in ["change", "delete", "history"]}
    else:
        assert {browser.get(at(row)).status_code for row in rows.values()} == {200}
    got = answers(browser, rows)
    assert {k: "offered" if wanted[k] == "offered" and v < 400 else v for k, v in got.items()} == wanted


def test_a_viewer_reads_a_plan_and_has_no_bulk_action(rows, viewer):
    browser, events = staff(viewer), models.Event.objects.count()
    for name in ["task", "phase"]:
        page = said(browser.get(at(rows[name])))
        assert ("shop/p1_1_1.py" in page, 'name="_save"' in page) == (True, False)
    browser.bulk("complete", [rows["task"]])
    assert models.Event.objects.count() == events


def test_staff_of_another_team_see_nothing_of_it(rows, outsider):
    models.Pattern.objects.exclude(team=rows["team"]).delete()  # Every team starts with the same ones.
    browser, events = staff(outsider), models.Event.objects.count()
    for name, row in rows.items():
        for page in ["change", "delete", "history"]:
            assert {ask(at(row, page)).status_code for ask in (browser.get, browser.post)} == {404}, name
        lists = said(browser.get(address(row, "changelist"))) + browser.get(address(row, "add")).text
        assert [secret for secret in SECRETS if secret in lists] == [], name
    assert "Build" not in said(browser.get(f"{at(models.Task, 'add')}?project={rows['project'].pk}"))
    typed = {"task": rows["task"].pk, "on": rows["task"].pk}
    assert "Select a valid choice" in said(browser.submit(at(models.Dependency, "add"), typed))
    browser.bulk("complete", [rows["task"]])
    assert models.Event.objects.count() == events


@pytest.mark.parametrize(
    "source", ["dependency.on", "task.project", "group.phase", "membership.user", "membership.team"]
)
def test_autocomplete_offers_only_ones_own_teams(build, lead, outsider, source):
    model, field = source.split(".")
    query = {"app_label": "plans", "model_name": model, "field_name": field}
    ours, theirs = (
        {found["text"] for found in staff(actor).get(reverse("admin:autocomplete"), query).json()["results"]}
        for actor in (lead, outsider)
    )
    assert ours
    assert not ours & theirs


def test_those_who_are_not_staff_get_nowhere(rows, lead, client):
    own = [reverse(f"admin:{name}") for name in ["index", "autocomplete", "jsi18n"]]
    signed_in = Browser(lead)
    for place in [*own, "/admin/plans/", *(address(row, page) for row in rows.values() for page in PAGES)]:
        assert {each.get(place).url for each in (client, signed_in)} == {f"/admin/login/?next={place}"}
    assert signed_in.get("/admin/login/").status_code == 403
    assert client.get("/admin/login/?next=/admin/plans/").url == "/accounts/login/?next=/admin/plans/"


def test_the_admin_takes_no_password_of_its_own(root, client):
    response = client.post("/admin/login/", {"username": "root@example.com", "password": PASSWORD})
    assert (response.url, "_auth_user_id" in client.session) == ("/accounts/login/?next=/admin/", False)


def test_a_list_cannot_be_narrowed_by_a_secret(root, build):
    assert root.get(at(models.User, "changelist"), {"password__startswith": "m"}).status_code == 400
    assert root.get(at(models.Task, "changelist"), {"claim__startswith": "a"}).status_code == 400


def test_every_list_can_be_searched_sorted_and_filtered(rows, root, lead):
    for row in rows.values():
        listing = root.get(place := address(row, "changelist"), {"q": "e", "o": "1.2.3"}).context["cl"]
        for each in listing.filter_specs:
            assert root.get(place + list(each.choices(listing))[-1]["query_string"]).status_code == 200
        assert root.get(at(row, "history"), follow=True).context["cl"].result_count or row == rows["task"]
        for _, link in root.get(at(row)).context["links"]:
            assert root.get(link).status_code == 200
    found = root.get(at(models.Task, "changelist"), {"q": "p1_1_2.py", "project": "build", "phase": 1})
    assert [task.key for task in found.context["cl"].result_list] == ["P1.1.2"]
    assert "Open in the portal" in said(staff(lead).get(at(rows["element"])))
    assert root.get(at(models.Task, "changelist"), {"phase": "x"}).context["cl"].result_count == 0
