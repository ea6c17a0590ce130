"""Whatever people and models write stays text, on every page that a link leads to."""

from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin, urlsplit

import pytest
from django.urls import resolve

from plans.actions.accounts import invite
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.tasks import comment_on_task, complete_task
from plans.domain.patterns import Pattern
from plans.domain.plan import Group, Interface, Overview, Phase, Question
from plans.domain.review import Audit, Challenge, Handoff, Objection, Reviewer, Ruling
from plans.models import Role, User
from plans.web.portal.markup import code_spans, comment_html
from tests.builders import element, sound_plan, task
from tests.cast import work_queued_runs
from tests.scenes import send
from tests.web.admin.pages import Browser, at
from tests.web.portal.arrange import call_in, planned
from tests.web.portal.test_access import PAGES

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)> [go](javascript:alert(1))'
SAID = f"`{MARKUP}` {MARKUP}"
FILE_NAME = '"><img src=x onerror=alert(1)>'
DOWNLOADS = {"brief", "export", "export_history", "call_text"}
VERBATIM = {"code", "pre", "textarea", "del", "ins"}


class Page(HTMLParser):
    """Its links, what it would run or fetch beyond Planner's own files, and its prose that shows a backtick."""

    def __init__(self, html):
        super().__init__()
        self.links, self.dangers, self.backticks, self.verbatim = [], [], [], 0
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        self.verbatim += tag in VERBATIM
        if tag in {"script", "img"} and not given.get("src", "").startswith("/static/"):
            self.dangers.append(tag)
        self.dangers += [name for name in given if name.startswith("on")]
        if tag == "a" and "href" in given:
            (self.dangers if urlsplit(given["href"]).scheme == "javascript" else self.links).append(
                given["href"]
            )

    def handle_endtag(self, tag):
        self.verbatim -= tag in VERBATIM

    def handle_data(self, data):
        if "`" in data and not self.verbatim:
            self.backticks.append(data.strip())


def crawl(client, *starts, each_route=3):
    """Follows links within the portal, and returns the pages that it read, by their routes' names."""
    waiting, seen, pages = list(starts), set(), {}
    while waiting:
        address = waiting.pop(0)
        if address in seen or not address.startswith("/") or address.startswith("/api/"):
            continue
        seen.add(address)
        route = resolve(urlsplit(address).path).url_name
        if route in DOWNLOADS or len(pages.setdefault(route, [])) >= each_route:
            continue
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        page = Page(response.text)
        assert page.dangers == [], address
        assert page.backticks == [], address
        pages[route].append(response.text)
        waiting += [urldefrag(urljoin(address, link)).url for link in page.links]
    return pages


def marked_up_plan():
    said, path = (SAID,), f"shop/{FILE_NAME}.py"
    texts = {"objective": SAID, "acceptance": said, "gates": said, "tests": said, "edge_cases": said}
    objection = {"raised_by": Reviewer.CONTRARIAN, "audit": Audit.SCOPE, "verdict": Ruling.ACCEPTED}
    groups = tuple(Group(id=f"P1.{group}", title=SAID) for group in "1TV")
    return sound_plan(
        task("P1.1.1", SAID, files=[path], covers=[MARKUP], owner_type=MARKUP, **texts),
        task("P1.1.2", SAID, after=["P1.1.1"], uses=[MARKUP]),
        interfaces=[Interface(name=MARKUP, definition=SAID, made_by="P1.1.1")],
        goal=SAID,
        phases=[Phase(number=1, title=SAID, reason=SAID, exit_criteria=said, groups=groups)],
        elements=[element(MARKUP, SAID, own_id=True)],
        questions=[Question(id="Q1", text=SAID, assumption=SAID, elements=(MARKUP,))],
        objections=[Objection(id="O1", text=SAID, reason=SAID, tasks=("P1.1.1",), **objection)],
        challenge=Challenge(
            handoffs=(Handoff(sender=MARKUP, receiver=MARKUP, status="done", findings=said),)
        ),
        patterns=[Pattern(MARKUP, ("alert",), SAID)],
        overview=Overview(architecture=SAID, risks=said, stack=said, scope=said),
    )


def test_what_a_model_or_a_reviewer_wrote_stays_text_on_every_page(portal, lead, team):
    project = planned(lead, team, marked_up_plan(), SAID, name=MARKUP)
    call_in(project.runs.get(), name=MARKUP, answer=SAID, rejection=SAID)
    approve_plan(lead, project)
    project.refresh_from_db()
    send(lead, project, f"## Findings\n\n### HIGH: {SAID}\n`shop/a.py:1` {SAID}\n", source=MARKUP)
    complete_task(lead, project, "P1.F.1", note=SAID, commit=MARKUP)
    comment_on_task(lead, project, "P1.1.1", SAID)
    team.patterns.create(name=MARKUP, keywords=[MARKUP], text=SAID)
    invite(lead, team, "new@example.com", Role.MEMBER)
    for columns in [f"id int, `{FILE_NAME}` text", "id int"]:
        upload_documents(lead, project, [Upload(f"{FILE_NAME}.sql", f"CREATE TABLE a ({columns});".encode())])
    home = project.get_absolute_url()
    pages = crawl(portal, f"{home}search/?q=<script>", f"{home}findings/?state=any", f"{home}problems/", "/")
    assert {name for names in PAGES.values() for name in names.split()} - DOWNLOADS <= pages.keys()
    for route in [
        "task",
        "design",
        "trace",
        "search",
        "review",
        "board",
        "findings",
        "history",
        "graph",
        "call",
    ]:
        assert any("alert(1)" in page.partition("<main")[2] for page in pages[route]), route


def test_a_design_and_its_file_name_stay_text_on_every_page(portal, lead, team):
    text = f"# {MARKUP}\n\n## {MARKUP}\n\nThe shop must show {SAID} ![plot](https://example.com/plot.png)"
    plan_new_project(lead, team, ProjectSettings(name=""), [Upload(f"{FILE_NAME}.md", text.encode())])
    work_queued_runs()
    pages = crawl(portal, "/", each_route=1)
    assert "[Image: plot]" in pages["design"][0]
    assert "&lt;img src=x" in pages["documents"][0]


def test_a_refusal_and_a_notice_show_their_code_as_code(portal, lead, project):
    User.objects.update(is_staff=True)
    approve_plan(lead, project)
    home, admin = project.get_absolute_url(), Browser(lead)
    for page, code in [
        (portal.post(f"{home}files/snapshot/"), "git archive -o repo.zip HEAD"),
        (portal.post(f"{home}tasks/P1.1.1/assign/", {"email": "`me`"}), "me"),
        (admin.submit(at(project.tasks.first()), {"depends_on": "`it`"}), "it"),
    ]:
        assert f"<code>{code}</code>" in page.text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Run `a <b>` now", "Run <code>a &lt;b&gt;</code> now"),
        ("Fix `shop/re…", "Fix <code>shop/re…</code>"),
        ("“Fix `shop/re…” in `a.py`", "“Fix <code>shop/re…</code>” in <code>a.py</code>"),
    ],
)
def test_a_code_span_shows_as_code_even_where_an_excerpt_cuts_it(text, shown):
    assert code_spans(text) == shown


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("one\ntwo", "<p>one<br>\ntwo</p>"),
        ("<b>List<T></b> is **done**", "<p>&lt;b&gt;List&lt;T&gt;&lt;/b&gt; is <strong>done</strong></p>"),
        ("<div>\n<!-- why -->", "<p>&lt;div&gt;<br>\n&lt;!-- why --&gt;</p>"),
        ("[1]: the ledger", "<p>[1]: the ledger</p>"),
        ("# Result", "<h2>Result</h2>"),
        ("#12 is fixed", "<p>#12 is fixed</p>"),
        ("```\na < b\n```", "<pre><code>a &lt; b\n</code></pre>"),
        ("[x](javascript:alert(1))", '<p><a rel="noopener noreferrer nofollow">x</a></p>'),
        (
            "![x](https://a.test/x)",
            '<p>!<a href="https://a.test/x" rel="noopener noreferrer nofollow">x</a></p>',
        ),
    ],
)
def test_a_comment_keeps_its_lines_and_all_that_was_typed(typed, shown):
    assert comment_html(typed) == shown
