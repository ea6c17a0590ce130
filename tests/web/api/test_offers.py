"""What a lead is shown before choosing: the standard tasks, and what a run would take."""

from plans.domain.checks import check
from plans.store.loading import load_plan
from tests.cast import Api

P = "/projects/refunds"


def test_standard_tasks_are_offered_once_and_no_validation_waits_for_them(lead, project):
    api, before = Api(lead), load_plan(project)
    offered = api.get(f"{P}/standard-tasks").json()["items"]
    assert "Set up CI and a security scan" in [each["title"] for each in offered]

    added = api.post(f"{P}/standard-tasks", {}).json()["tasks"]
    project.refresh_from_db()
    after = load_plan(project)
    assert added == [each["id"] for each in offered]
    assert check(after).problems == check(before).problems
    assert {after.tasks_by_id[key].place.phase for key in added} == {before.phases[-1].number + 1}
    assert api.get(f"{P}/standard-tasks").json()["items"] == []
    assert api.post(f"{P}/standard-tasks", {}).status_code == 409


def test_review_leads_to_the_offer_until_it_is_taken(client, lead, project):
    client.force_login(lead.user)
    offer = f"{P}/review/standard-tasks/"
    assert offer in client.get(f"{P}/review/").text
    assert "security scan" in client.get(offer).text
    client.post(offer)
    assert offer not in client.get(f"{P}/review/").text


def test_an_estimate_starts_no_run(client, lead, project, monkeypatch):
    api = Api(lead)
    assert api.get(f"{P}/runs/estimate").json()["calls"] == 0
    relayed = api.get(f"{P}/runs/estimate?engine=relay").json()
    assert (relayed["calls"] > 3, relayed["cost"]) == (True, None)

    monkeypatch.setenv("PLANNER_MODEL", "anthropic:claude-sonnet-4-5")
    monkeypatch.setenv("PLANNER_MODEL_KEY", "unused")
    priced = api.get(f"{P}/runs/estimate").json()
    assert round(priced["cost"], 2) == round(
        (3 * priced["input_tokens"] + 15 * priced["output_tokens"]) / 1e6, 2
    )

    client.force_login(lead.user)
    for address, data in [(f"{P}/runs/new/", {}), ("/projects/new/", {"text": "It must refund."})]:
        page = client.post(address, {"estimate": "1", **data}, headers={"HX-Request": "true"})
        assert " calls, " in page.text
        assert "$" in page.text
    assert type(project).objects.count() == project.runs.count() == 1
