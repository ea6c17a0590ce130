import pytest

from plans.errors import BadInput


@pytest.fixture
def text(upload):
    return lambda html: upload("a.html", html).documents[0].text


@pytest.mark.parametrize("name", ["confluence.html", "google-docs.html", "word.html"])
def test_an_export_gives_the_ids_that_its_reader_sees(upload, ids, name):
    assert ids(name) == ["FR-1", "FR-1.1", "(FR-2)"]
    assert upload(name).title == "Parcel lockers"


def test_a_list_counts_from_its_start(ids):
    page = "<h3>Requirement 2</h3><b>Acceptance Criteria</b><ol start=4><li>Pay<li value=9>Log<li>Mail</ol>"
    assert ids("a.html", page) == ["2.4", "2.9", "2.10"]


def test_scripts_and_styles_are_out_and_other_omissions_are_named(upload):
    page = "<style>p{}</style><script>a<b</script><p>Pay <a href='javascript:a'>now</a><img src=a.png><iframe></iframe>"
    design = upload("a.html", page)
    assert design.documents[0].text == "Pay now\n"
    assert "1 image and 1 embedded object" in design.notices[0]


def test_end_tags_may_be_left_out(text):
    assert text("<p><font>Pay" * 300).count("Pay\n") == 300
    assert text("<table><tr><td>a<td>b<tr><td>c<td>d</table>") == "| a | b |\n| --- | --- |\n| c | d |\n"


def test_an_item_keeps_its_paragraphs_and_inner_lists(text):
    page = "<ol><li><p>Pay</p><p>At once</p><ul><li>By card</li></ul></li><li>Log</li></ol>"
    assert text(page) == "1. Pay\n\n   At once\n   - By card\n2. Log\n"


def test_a_declared_encoding_is_believed_only_if_it_fits(text):
    page = "<meta charset=shift_jis><p>返金できる"
    assert text(page.encode("shift_jis")) == text(page.encode()) == "返金できる\n"


def test_a_comment_that_would_hide_the_rest_is_refused(upload):
    with pytest.raises(BadInput, match="line 2 that is never closed"):
        upload("a.html", "<p>Pay\n<!-- <p>Log")
