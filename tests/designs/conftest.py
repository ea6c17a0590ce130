from dataclasses import replace
from textwrap import dedent

import pytest

from plans.designs import read_design, read_files
from plans.domain.design import Document
from tests.designs.saving import SAMPLES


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


@pytest.fixture(scope="session")
def upload():
    """Reads a file as an upload is read. The design's notices include the file's."""

    def upload(name, content=None):
        content = (SAMPLES / name).read_bytes() if content is None else content
        reading = read_files(name, content.encode() if isinstance(content, str) else content)
        design = read_design([document for _, document in reading.files])
        return replace(design, notices=(*reading.notices, *design.notices))

    return upload


@pytest.fixture(scope="session")
def ids(upload):
    """A file's own ids. One that needs no work is in brackets."""
    return lambda *file: [
        element.id if element.needs_work else f"({element.id})"
        for element in upload(*file).elements
        if element.own_id
    ]
