from dataclasses import replace

from plans.domain import edits
from plans.domain.diff import diff
from plans.domain.matching import affected_tasks, match_elements
from tests.builders import element, sound_plan, task

STORE = "The shop shall store each refund with its reason."
LIMIT = "The shop shall refuse an order older than 90 days."
EMAIL = "The shop shall email the customer a receipt."
FLAG = "The shop shall flag suspicious patterns to managers."


def listed(*texts, **fields):
    return [
        element(f"FR-{n}", f"- **FR-{n}**: {text}", own_id=True, **fields) for n, text in enumerate(texts, 1)
    ]


def ids(matches):
    return [(old.id, new.id) for old, new in matches]


def test_an_insertion_renumbers_and_changes_nothing_else():
    changes = match_elements(
        listed(STORE, LIMIT, "As FR-2, for gifts."), listed(STORE, FLAG, LIMIT, "As FR-3, for gifts.")
    )
    assert ids(changes.unchanged) == [("FR-1", "FR-1")]
    assert ids(changes.renumbered) == [("FR-2", "FR-3"), ("FR-3", "FR-4")]
    assert ([e.id for e in changes.added], changes.reworded, changes.removed) == (["FR-2"], (), ())


def test_a_passage_is_followed_when_it_is_reworded_renumbered_and_moved_at_once():
    new = listed(LIMIT.replace("90", "60"), document="rules.md", section=["Limits"])
    assert ids(match_elements(listed(STORE, LIMIT), new).reworded) == [("FR-2", "FR-1")]


def test_a_generated_id_may_change_with_its_text():
    changes = match_elements(
        [element("email_1a2b", EMAIL)], [element("email_9f3c", f"{EMAIL} It names the card.")]
    )
    assert ids(changes.reworded) == [("email_1a2b", "email_9f3c")]


def test_another_requirement_under_an_old_id_is_no_rewording():
    changes = match_elements(listed(STORE, EMAIL), listed(STORE, FLAG))
    assert (len(changes.added), len(changes.removed), changes.reworded) == (1, 1, ())


def test_a_changed_figure_at_the_start_of_a_passage_is_a_rewording():
    changes = match_elements([element("a", "30 days is the limit")], [element("b", "60 days is the limit")])
    assert ids(changes.reworded) == [("a", "b")]


def test_the_affected_tasks_cite_or_are_bound_by_what_changed():
    rule = element("C", "Amounts are whole cents.", kind="constraint", applies_to=["P1.2"])
    tasks = task("P1.1.1", covers=["FR-1"]), task("P1.1.2", covers=["FR-2"]), task("P1.2.1")
    plan = sound_plan(*tasks, elements=[*listed(STORE, LIMIT), rule])
    changes = match_elements(
        plan.elements, [*listed(LIMIT), replace(rule, text="Amounts are whole euro cents.")]
    )
    assert [each.id for each in affected_tasks(plan, changes)] == ["P1.1.1", "P1.2.1"]


def test_a_link_that_only_follows_a_new_id_is_no_difference():
    def plan(cited, *texts):
        covering = task("P1.1.1", covers=[cited], objective=f"Deliver {cited}.")
        return sound_plan(covering, task("P1.2.1", after=["P1.1.1"]), elements=listed(*texts))

    after, _ = edits.move_task(plan("FR-2", FLAG, STORE), "P1.1.1", "P1.2")
    changes = [(c.operation, c.id, [f.field for f in c.fields]) for c in diff(plan("FR-1", STORE), after)]
    assert changes == [("move", "P1.2.2", ["id"]), ("add", "FR-1", []), ("move", "FR-2", ["id"])]
