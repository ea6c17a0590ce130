import pytest

from plans.designs import SUFFIXES, read_design, read_files
from plans.errors import BadInput
from plans.limits import MB, Limits
from tests.designs.hostile import HOSTILE

SMALL = Limits(file_bytes=2 * MB, design_bytes=MB, archive_bytes=3 * MB, archive_entries=300)


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_is_refused_with_the_cause(name):
    make, cause = HOSTILE[name]
    with pytest.raises(BadInput, match=f"^{name} .*{cause}"):
        read_design([document for _, document in read_files(name, make(SMALL), SMALL).files])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0"])
def test_an_empty_file_or_a_binary_is_refused_by_name(upload, suffix, content):
    with pytest.raises(BadInput, match=rf"^design\{suffix} is "):
        upload(f"design{suffix}", content)
