import re
from dataclasses import replace

import pytest

from plans.models import Document
from plans.queries.history import events_of
from tests.cast import Api
from tests.uploads import file

ADDRESS = "/projects/empty/documents"
TEXT = "- **FR-1**: The shop SHALL refund an order.\n"


def send_as(api, *names):
    """By hand, because the test client drops the folders from a name."""
    parts = "".join(
        f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{TEXT}\r\n'
        for name in names
    )
    return api.post(ADDRESS, f"{parts}--cut--\r\n", content_type="multipart/form-data; boundary=cut")


def test_a_known_name_makes_a_new_version(lead, empty_project):
    api = Api(lead)
    api.post(ADDRESS, {"file": file("spec.md", TEXT)})
    api.post(ADDRESS, {"file": file("spec.md", TEXT + "More.\n")})
    assert [(item["name"], item["version"]) for item in api.get(ADDRESS).json()["items"]] == [("spec.md", 2)]
    assert bytes(Document.objects.get().versions.get(number=1).content) == TEXT.encode()


def test_a_name_keeps_its_folders(lead, empty_project):
    answer = send_as(Api(lead), "a/spec.md", "b/spec.md", "100%2F.md")
    assert [item["name"] for item in answer.json()["items"]] == ["a/spec.md", "b/spec.md", "100%2F.md"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["../spec.md"], "Use a relative path"),
        (["C:/spec.md"], "is absolute"),
        (["folder/" * 35 + "the-long-name.md"], "Shorten it"),
        (["spec.md", "spec.md"], "Two files are called"),
    ],
)
def test_a_bad_name_is_refused(lead, empty_project, names, cause):
    assert cause in send_as(Api(lead), *names).json()["detail"]
    assert not Document.objects.exists()


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"", 422, "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", 422, "image|binary"),
        (b"word " * 300, 413, "too large"),
    ],
    ids=["empty", "binary", "oversized"],
)
def test_one_refused_file_stores_none(lead, empty_project, settings, content, status, cause):
    settings.LIMITS = replace(settings.LIMITS, file_bytes=1000)
    answer = Api(lead).post(ADDRESS, {"file": [file("good.md", TEXT), file("bad.md", content)]})
    assert answer.status_code == status
    assert re.search(f"bad.md.*({cause})", answer.json()["detail"])
    assert not Document.objects.exists()
    assert events_of(empty_project).count() == 1


def test_the_limit_on_documents_counts_those_already_there(lead, empty_project, settings):
    settings.LIMITS = replace(settings.LIMITS, documents=1)
    assert send_as(Api(lead), "a.md").status_code == 201
    assert send_as(Api(lead), "b.md").status_code == 413


def test_a_removed_document_keeps_its_versions(lead, empty_project):
    api = Api(lead)
    send_as(api, "a/spec.md")
    assert api.delete(f"{ADDRESS}/a/spec.md").status_code == 204
    assert api.get(ADDRESS).json()["count"] == 0
    assert Document.objects.get().versions.count() == 1
