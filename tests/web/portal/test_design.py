import re

from plans.domain.plan import Status
from tests.builders import element, sound_plan, task
from tests.web.portal.arrange import planned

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
    assert "Context: needs no work" in shown["why"][1]
    assert "Build it" in shown["R1"][1]
    assert "<li>Refunds are <strong>logged</strong>.</li>" in shown["R2"][1]
    assert "<td>The oldest</td>" in shown["days"][1]
    assert "<pre><code>CREATE TABLE b;</code></pre>" in shown["b"][1]
    assert (page.count("The most"), page.count("CREATE TABLE a;"), page.count("```")) == (1, 1, 0)


def test_an_element_leads_to_its_own_document(portal, project):
    assert "1.1" in passages(portal.get("/projects/refunds/design/?element=1.1").text)
    assert portal.get("/projects/refunds/design/?element=gone").status_code == 404
    assert portal.get("/projects/refunds/design/?document=gone.md").status_code == 404


def test_the_margin_and_the_table_follow_each_requirement_as_it_is_built(portal, lead, team):
    tasks = [
        task("P1.1.1", covers=["R1", "R2"], status=Status.DONE),
        task("P1.1.2"),
        task("P1.1.2.1", covers=["R2"]),
    ]
    elements = [element(f"R{n}", lines=(n, n)) for n in (1, 2, 3)]
    planned(lead, team, sound_plan(*tasks, elements=elements), "- One\n- Two\n- Three")
    shown = passages(portal.get("/projects/chosen/design/").text)
    assert [state for state, _ in shown.values()] == ["built", "covered", "uncovered"]
    assert "1 of 2 done" in shown["R2"][1]
    assert 'href="/projects/chosen/tasks/P1.1.2/"' in shown["R2"][1]
    for stage, keys in {"": ["R1", "R2", "R3"], "built": ["R1"], "open": ["R2"], "uncovered": ["R3"]}.items():
        notes = portal.get(f"/projects/chosen/design/trace/?stage={stage}").context["notes"]
        assert [note.element.key for note in notes] == keys
