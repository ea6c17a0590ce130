from textwrap import dedent

import pytest

from plans.domain.design import Document
from plans.formats.documents import read_design


@pytest.fixture(scope="session")
def read():
    """Reads one text, or a dictionary of names and texts, as a design."""

    def read(texts):
        named = texts if isinstance(texts, dict) else {"design.md": texts}
        return read_design(
            [Document(name=name, text=dedent(text).lstrip("\n")) for name, text in named.items()]
        )

    return read


@pytest.fixture(scope="session")
def own_ids(read):
    return lambda texts: [element.id for element in read(texts).elements if element.own_id]
