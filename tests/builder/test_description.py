import re

import pytest

from plans.builder.description import BREAK, description_of, inert, title_of
from plans.builder.landing import message_for
from plans.builder.project import Assignment
from plans.domain.proof import CommandResult, Proof
from plans.domain.pull_requests import named_tasks

ORDERS = {
    "Ask @ada and @shop/leads": r"@\w",
    "See #12, !13 and shop/till#14": r"[#!]\d",
    "Fixes https://example.com/shop/till/issues/4": r"(?i)fixes",
    "Resolved: SHOP-4 and closes GH-5": r"(?i)resolved|closes",
    "CLOSES P1.1.2, fix **P1.1.3**": r"(?i)closes|fix",
    "Done\n/merge\r/approve\n  /assign me": r"(?m)^[> ]*/",
    "Quick [skip ci] [CI SKIP] [no ci]\nskip-checks: true": r"(?i)\[(skip|ci|no)|skip-checks",
}


def task_with(text):
    return Assignment(
        **dict.fromkeys(("started_at", "claim", "brief", "brief_digest"), ""),
        **dict.fromkeys(("former_ids", "gates", "files"), ()),
        id="P1.1.1",
        title=text,
        is_fix=False,
        timeout=1,
        criteria=(text,),
        design=({"id": text, "source": text, "text": text},),
    )


def proof_with(command):
    return Proof(commit="a" * 40, commands=(CommandResult(command=command, exit=0),))


@pytest.mark.parametrize(("text", "order"), ORDERS.items())
def test_no_text_of_a_plan_or_an_agent_gives_the_forge_an_order(text, order):
    task = task_with(text)
    first, _, rest = description_of(task, proof_with(text), text).partition("\n")
    written = [title_of(task), rest, message_for(task, text)]

    assert re.search(order, text)
    assert [re.findall(order, each) for each in written] == [[], [], []]
    assert named_tasks("shop", "", first, *written) == {"P1.1.1": False}
    assert inert(text).replace(BREAK, "").split() == text.split()


def test_ordinary_words_are_left_as_they_are():
    text = "Fix the 3 tests in tests/test_close.py, then implement a prefix for a/b # c"
    assert inert(text) == text


def test_markup_stays_text_and_a_long_description_is_cut():
    task = task_with("![x](https://example.com/x.png) <!-- hides the proof\n" * 5000)
    text = description_of(task, proof_with("pytest"), "note " * 5000)
    assert len(text) < 65_536
    assert not re.search(r"(?<!\\)(<!--|\]\()", text)
    assert text.endswith("- `pytest` exited with 0 in 0.0 s.")
