from plans.domain.checks import check
from plans.domain.plan import Engine, Waiver
from plans.domain.verdict import MADE_WITHOUT_A_MODEL, verdict_of
from tests.builders import element, sound_plan, task


def verdict(*tasks, **fields):
    plan = sound_plan(*tasks, **fields)
    return verdict_of(plan, check(plan))


def test_the_headline_counts_the_problems():
    assert verdict().headline == "Passes every check"
    assert verdict(task("P1.1.1", files=[])).headline == "Passes the checks, with 1 warning"
    assert verdict(task("P1.1.1", files=[], acceptance=[])).headline == "1 error to mend, and 1 warning"


def test_an_outline_says_first_what_was_not_judged():
    assert verdict(engine=Engine.BUILTIN).headline.startswith("An outline: rules cannot judge")
    assert verdict(task("P1.1.1", files=[]), task("P1.1.2", files=[]), engine=Engine.BUILTIN).caveats == (
        MADE_WITHOUT_A_MODEL,
        "Not challenged by a model.",
        "The plan holds no design, so its coverage is unchecked.",
        "2 tasks name no file, so their collisions are unchecked.",
    )


def test_fallbacks_and_waivers_are_not_hidden():
    waivers = [Waiver(code="uncovered-element", subject="R", reason="Later")]
    assert verdict(
        engine=Engine.MODEL, fallbacks=["draft-storage"], elements=[element("R")], waivers=waivers
    ).caveats == (
        "Rules stood in for the model: draft-storage",
        "Not challenged by a model.",
        "1 error waived, and left out of the score.",
    )


def test_elements_that_need_no_work_are_no_design_to_cover():
    caveats = verdict(elements=[element("R", needs_work=False)]).caveats
    assert "The plan holds no design, so its coverage is unchecked." in caveats
