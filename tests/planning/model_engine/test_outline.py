from plans.domain.plan import Overview, Question
from plans.planning.model_engine.outline import Area, Deliverable, Outline, PhaseOutline

STORE = Area(key="store", title="Store", delivers=[Deliverable(key="table")])
API, MAIL = (Area(key=key, title=key, needs=["table"]) for key in ("api", "mail"))
ALONE = Area(key="alone", title="Alone")
OUTLINE = Outline(
    goal="Refunds",
    overview=Overview(),
    phases=[PhaseOutline(title="All", areas=[STORE, API, MAIL, ALONE])],
    homes={"row": ["store"], "route": ["api"], "receipt": ["mail"], "both": ["mail", "api"]},
)


def test_a_drafter_is_spared_what_only_unrelated_areas_build():
    assert OUTLINE.apart_from(API) == {"receipt"}
    assert OUTLINE.apart_from(STORE) == set()


def test_an_area_that_is_joined_to_none_may_see_everything():
    assert OUTLINE.apart_from(ALONE) == set()


def test_an_assumption_is_told_with_the_id_that_tasks_mark_it_by():
    told = OUTLINE.told([Question(id="Q2", text="How long?", assumption="30 days.")], 1000)
    assert "(Q2, assumed): How long? 30 days." in told
