"""Cuts ordered work into as few phases as give a team sensible places to stop and check."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from plans.planning.builtin.layers import Layer
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.vocabulary import words
from plans.planning.builtin.work import Work
from plans.planning.phrases import Phrases

_FEWEST_TASKS = 4
"""A smaller stage is not worth its own round of tests and validation."""
_STAGES = {
    Layer.DATA: "foundations",
    Layer.LOGIC: "logic",
    Layer.INTERFACE: "interfaces",
    Layer.SCREEN: "interfaces",
}


@dataclass
class Stretch:
    """The work of one phase."""

    stages: list[str]
    works: list[Work]

    def areas(self) -> Mapping[Layer, Sequence[Work]]:
        found = defaultdict(list)
        for work in self.works:
            found[work.layer].append(work)
        return found

    def title(self, say: Phrases) -> str:
        own = [
            name_in(h)
            for h in self.works[0].path
            if self.stages[0] == "milestone" and words("milestone").match(h)
        ]
        title = next(filter(None, own), "") or say.series(
            say(f"stage_{stage}") for stage in dict.fromkeys(self.stages)
        )
        return title[0].upper() + title[1:]

    def reason(self, say: Phrases) -> str:
        return say("space").join(say(f"reason_{stage}") for stage in dict.fromkeys(self.stages))

    def exit_criteria(self, say: Phrases) -> tuple[str, ...]:
        required = [element.id for work in self.works for element in work.covered if element.own_id]
        criteria = [say(f"exit_{layer.word}") for layer in self.areas()]
        return (*criteria, *([say("exit_requirements", count=len(required))] if required else []))


def stretches_of(works: Sequence[Work]) -> list[Stretch]:
    """`works` are in an order in which they can be done, and rank never falls along it."""
    stretches: list[Stretch] = []
    for (_, stage), run in groupby(works, _stage):
        if stretches and len(stretches[-1].works) < _FEWEST_TASKS and stage != "milestone":
            stretches[-1].stages.append(stage)
            stretches[-1].works += run
        else:
            stretches.append(Stretch([stage], list(run)))
    if len(stretches) > 1 and _is_a_tail(last := stretches[-1]):
        stretches.pop()
        stretches[-1].stages += last.stages
        stretches[-1].works += last.works
    return stretches


def _is_a_tail(stretch: Stretch) -> bool:
    releases = any(work.layer is Layer.ROLLOUT for work in stretch.works)
    return len(stretch.works) < _FEWEST_TASKS - 1 and "milestone" not in stretch.stages and not releases


def _stage(work: Work) -> tuple[int, str]:
    is_finishing, milestone, layer = work.rank
    if is_finishing:
        return 0, "finishing"
    return milestone, "milestone" if milestone > 1 else _STAGES[layer]
