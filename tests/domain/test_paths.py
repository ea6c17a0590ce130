import pytest

from plans.domain.paths import file_key, is_exempt, is_safe, paths_in


@pytest.mark.parametrize(
    "spelling", ["./src/é.py", "SRC/É.py", "src\\é.py", "src//x/../é.py", "src/e\u0301.py"]
)
def test_spellings_of_one_file_share_a_key(spelling):
    assert file_key(spelling) == file_key("src/é.py") != file_key("lib/é.py")


@pytest.mark.parametrize(
    "path",
    [
        "/etc/a",
        "../a",
        "a/../../b",
        "..\\a",
        "C:\\a",
        "\\\\host\\a",
        "~/a",
        "$HOME/a",
        "https://a/b",
        "",
        "a\0",
    ],
)
def test_a_path_outside_the_repository_is_unsafe(path):
    assert not is_safe(path)


@pytest.mark.parametrize(
    "path", ["a/../b.py", "..hidden", ".env", "app/[id]/page.tsx", "routes/$id.tsx", "docs/"]
)
def test_a_path_inside_the_repository_is_safe(path):
    assert is_safe(path)


def test_manifests_locks_and_readmes_are_exempt_in_any_folder():
    assert all(map(is_exempt, ["web/package.json", "./uv.lock", "docs/readme.md", "pnpm-lock.yaml"]))
    assert not any(map(is_exempt, ["src/lock.py", "readme_parser.py", "data.json"]))


def test_a_project_chooses_its_own_exemptions():
    assert is_exempt("Locale/de.po", ["locale/*"])
    assert not is_exempt("package.json", [])


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Edit `src/a.py:40-52`, then ./src/A.py and (docs/b.md).", ("src/a.py", "docs/b.md")),
        ("**app/(shop)/[id]/page.tsx** and the Dockerfile", ("app/(shop)/[id]/page.tsx", "Dockerfile")),
        ("設定はsrc/config.tsに置く", ("src/config.ts",)),
        ("Use Node.js, e.g. v1.2, with React/Next.js and call response.json()", ()),
        ("See https://example.com/a.md, GET /api/spec.json, src/*.py and <name>.ts", ()),
    ],
)
def test_finds_the_files_that_a_text_names(text, paths):
    assert paths_in(text) == paths
