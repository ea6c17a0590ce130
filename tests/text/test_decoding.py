import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plans.errors import BadInput
from plans.text.decoding import decode

TEXT = "# Café\n\nA “refund” costs €2 – once.\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_encoding_gives_the_same_text(encoding, line_end):
    assert decode("a.md", TEXT.replace("\n", line_end).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_japanese_is_recognised_in_utf16_with_no_mark(encoding):
    text = "# 返金\n\n担当者は一件の注文を返金できる。\n"
    assert decode("a.md", text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \r\n\t\n", "is empty"),
        (codecs.BOM_UTF8, "is empty"),
        (b"\0" * 64, "binary"),
        (b"words\0and more", "binary"),
        (bytes(range(256)) * 4, "binary"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"PK\x03\x04", "a zip"),
        ("Größe\nMaße\nFüße ".encode() + b"\xff", "line 3"),
        (TEXT.encode("utf-16")[:-1], "not UTF-16"),
        (TEXT.encode() * 50 + b"\x92s", "line 151"),
        (b"Pay.\n" * 50_000 + "担当者は注文を返金できる。".encode("shift_jis"), "Save it as UTF-8"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_what_is_not_text_is_refused_by_name(content, cause):
    with pytest.raises(BadInput, match=rf"^notes\.md .*{cause}"):
        decode("notes.md", content)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# 返金\n\n担当者は一件の注文を返金できる。\n", "shift_jis"),
        ("用户可以申请退款，系统必须记录每一次退款。", "gb18030"),
        ("Система должна вернуть деньги за заказ.", "cp1251"),
        ("<meta charset=windows-1250><p>Łódź", "cp1250"),
        ("Cost: £5", "cp1252"),
        ("naïve résumé", "cp1252"),
        ("20 °C ± 2 µs", "cp1252"),
        ("<meta charset=windows-1251><p>Café", "utf-8"),
        ("A +ZeVnLA- and ~{<:Ky~}", "utf-8"),
    ],
)
def test_the_encoding_is_recognised(text, encoding):
    assert decode("a.md", text.encode(encoding)) == text


@given(st.binary(max_size=40))
def test_any_bytes_give_storable_text_or_a_refusal(content):
    try:
        text = decode("a.md", content)
    except BadInput:
        return
    assert text.strip()
    assert not {"\0", "\r"} & set(text)
