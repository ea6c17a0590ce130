import re
from html.parser import HTMLParser

from plans.actions.documents import Upload
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.domain.plan import Overview, Question
from tests.builders import element, sound_plan, task
from tests.cast import work_queued_runs
from tests.views.arrange import call_in, planned

DESIGN = """# Refunds

Why we do it.

1. A clerk can refund.
    - Refunds are **logged**.

| Name | Use |
|---|---|
| limit | The most |
| days | The oldest |

```sql
CREATE TABLE a;
CREATE TABLE b;
```
"""
HOSTILE = '<script>alert(1)</script> <img src=x onerror=alert(1)> "><b onclick=x>'


def passages(page):
    """The state and the HTML of each element's passage."""
    found = {}
    for passage in page.split('<div class="passage ')[1:]:
        found |= dict.fromkeys(re.findall(r'id="e-(.+?)"', passage), (passage.partition('"')[0], passage))
    return found


def test_each_element_stands_beside_what_the_plan_says_of_it(portal, lead, team):
    lines = {"R1": 5, "R2": 6, "days": 11, "b": 15}
    elements = [element("why", kind="context", lines=(3, 3))]
    elements += [element(key, lines=(line, line)) for key, line in lines.items()]
    tasks = [task("P1.1.1", "Build it", covers=["days", "b"]), task("P1.1.1.1", "A step", covers=["R1"])]
    planned(lead, team, sound_plan(*tasks, elements=elements), DESIGN)
    page = portal.get("/projects/chosen/design/").text
    shown = passages(page)
    states = {key: state for key, (state, _) in shown.items()}
    assert states == {"why": "no-work", "R1": "covered", "R2": "uncovered", "days": "covered", "b": "covered"}
    assert "Context" in shown["why"][1]
    assert "Build it" in shown["R1"][1]
    assert "<li>Refunds are <strong>logged</strong>.</li>" in shown["R2"][1]
    assert "<td>The oldest</td>" in shown["days"][1]
    assert "<pre><code>CREATE TABLE b;</code></pre>" in shown["b"][1]
    assert (page.count("The most"), page.count("CREATE TABLE a;"), page.count("```")) == (1, 1, 0)


def test_an_element_leads_to_its_own_document(portal, project):
    assert "1.1" in passages(portal.get("/projects/refunds/design/?element=1.1").text)
    assert portal.get("/projects/refunds/design/?element=gone").status_code == 404
    assert portal.get("/projects/refunds/design/?document=gone.md").status_code == 404


class Dangers(HTMLParser):
    """What a page would run or fetch, beyond Planner's own files."""

    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        if tag in {"script", "img"} and not dict(attrs).get("src", "").startswith("/static/"):
            self.found.append(tag)
        self.found += [name for name, _ in attrs if name.startswith("on") or name == "style"]
        self.found += [value for name, value in attrs if name == "href" and "javascript:" in value]


def test_a_hostile_design_and_file_name_stay_text(portal, lead, team):
    links = "[go](javascript:alert(1)) ![plot](https://example.com/plot.png)"
    text = f"# {HOSTILE}\n\n## {HOSTILE}\n\nThe shop must show `{HOSTILE}` {HOSTILE} {links}\n\n| a |\n|:-:|\n| b |"
    upload = Upload('"><img src=x onerror=alert(1)>.md', text.encode())
    home = plan_new_project(lead, team, ProjectSettings(name=""), [upload]).project.get_absolute_url()
    work_queued_runs()
    for address in [
        "/",
        *(home + page for page in ["", "design/", "documents/", "history/", "tasks/P1.1.1/"]),
    ]:
        page = portal.get(address).text
        assert "&lt;script&gt;" in page
        assert Dangers(page).found == []
    assert "[Image: plot]" in portal.get(f"{home}design/").text


def test_what_a_model_wrote_stays_text(portal, lead, team):
    said = [f"`{HOSTILE}` {HOSTILE}"]
    plan = sound_plan(
        task("P1.1.1", said[0], objective=HOSTILE, acceptance=said, files=said, gates=said, covers=said),
        goal=HOSTILE,
        elements=[element(said[0], HOSTILE, own_id=True)],
        questions=[Question(id="Q1", text=HOSTILE, assumption=HOSTILE)],
        overview=Overview(architecture=HOSTILE, risks=tuple(said)),
    )
    run = planned(lead, team, plan).runs.get()
    call = call_in(run, answer=HOSTILE)
    for address in ["tasks/P1.1.1/", "design/", f"runs/{run.pk}/calls/{call.pk}/"]:
        page = portal.get(f"/projects/chosen/{address}").text
        assert "&lt;script&gt;" in page
        assert Dangers(page).found == []
