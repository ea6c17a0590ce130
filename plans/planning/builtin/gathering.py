"""From topics to ordered work."""

from collections.abc import Sequence

from plans.domain.design import Element
from plans.planning.builtin.aspects import join_aspects, join_details
from plans.planning.builtin.catalogue import Catalogue
from plans.planning.builtin.citations import citations
from plans.planning.builtin.dependencies import link
from plans.planning.builtin.files import mentions_in
from plans.planning.builtin.joining import join_features, join_stories
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.ownership import share_files, share_with_aspects
from plans.planning.builtin.parts import parts_of, pieces
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.work import Work


def gather(topics: Sequence[Topic], elements: Sequence[Element], catalogue: Catalogue) -> list[Work]:
    """Work that covers every topic but tests and surveys, each piece after all that it waits for."""

    def having(*roles: Role) -> list[Topic]:
        return [topic for topic in topics if topic.role in roles]

    works = parts_of(having(Role.PART))
    works += join_features(having(Role.FEATURE), works, citations(works, elements))
    works += join_stories(having(Role.STORY), works)
    works += join_details(having(Role.DETAIL), works)
    share_files(works, catalogue)
    works += join_aspects(having(Role.ASPECT, Role.OUTCOME), works)
    works = link([*works, *_rollout(having(Role.ROLLOUT))])
    share_with_aspects(works)
    return works


def _rollout(topics: Sequence[Topic]) -> list[Work]:
    """One job for each main section."""
    jobs: dict[Topic, Work] = {}
    for topic in topics:
        section = topic.down_to("rollout")
        job = jobs.setdefault(section, Work.of(section, Layer.ROLLOUT, ()))
        job.elements += topic.elements
        job.notes += topic.notes
        job.files += [
            m.path for element in topic.elements for m in mentions_in(element.text) if not m.in_tree
        ]
    return [piece for job in jobs.values() for piece in pieces(job)]
