import io
import os
import stat
import zipfile

import pytest

from plans.errors import BadInput, TooLarge
from plans.limits import DEFAULT_LIMITS, Limits
from plans.repository import command_in, read_snapshot, snapshot_of, stack_in


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


def from_zip(files, limits=DEFAULT_LIMITS):
    return read_snapshot("shop.zip", zipped({f"shop/{path}": text for path, text in files.items()}), limits)


@pytest.fixture(params=["zip", "folder"])
def take(request, tmp_path):
    def from_folder(files, limits=DEFAULT_LIMITS):
        for path, text in files.items():
            (tmp_path / "shop" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "shop" / path).write_text(text)
        return snapshot_of(tmp_path / "shop", limits)

    return from_zip if request.param == "zip" else from_folder


def test_ignored_files_are_left_out_as_git_would(take):
    rules = {
        ".gitignore": "*.log\n/out/\n!\n",
        "web/.gitignore": "!keep.log\ncache\n",
        "out/.gitignore": "!a.py",
    }
    others = [
        "a.log",
        "out/a.py",
        "web/keep.log",
        "web/b.log",
        "web/cache/c.js",
        "web/out/d.js",
        "cache/e.py",
    ]
    snapshot = take(rules | dict.fromkeys([*others, ".git/config", "web/node_modules/x/y.js"], "x"))

    assert set(snapshot.files) == {
        ".gitignore",
        "web/.gitignore",
        "web/keep.log",
        "web/out/d.js",
        "cache/e.py",
    }
    assert snapshot.name == "shop"
    assert "a.log" in snapshot.notices[0]
    assert snapshot.notices[1].endswith("too intricate: .gitignore.")


def test_secrets_are_left_out_and_named_but_code_about_them_stays(take):
    secrets = [
        ".env",
        "api/.env.local",
        "tls/site.pem",
        "id_rsa",
        "aws-credentials.json",
        "secrets/db",
        ".npmrc",
    ]
    code = ["auth/credentials.py", "secrets/store.go", "environment.ts"]
    snapshot = take(dict.fromkeys([*secrets, *code], "x"))

    assert set(snapshot.files) == set(code)
    assert "may hold secrets: .env" in snapshot.notices[0]


def test_a_key_inside_a_source_file_is_masked(take):
    snapshot = take({"settings.py": f"TOKEN = 'ghp_{'a' * 36}'\nDEBUG = True\n"})

    assert snapshot.text("settings.py") == "TOKEN = '[secret]'\nDEBUG = True\n"
    assert "masked: settings.py:1" in snapshot.notices[0]


def test_no_link_in_a_folder_is_followed(tmp_path):
    repository, outside = tmp_path / "shop", tmp_path / "outside"
    repository.mkdir(), outside.mkdir()
    (outside / "private.txt").write_text("*.py")
    (repository / "app.py").write_text("x")
    (repository / "folder").symlink_to(outside)
    (repository / "file.txt").symlink_to(outside / "private.txt")
    (repository / ".gitignore").symlink_to(outside / "private.txt")
    os.mkfifo(repository / "pipe")

    snapshot = snapshot_of(repository, DEFAULT_LIMITS)

    assert snapshot.files == {"app.py": "x"}
    assert ".gitignore, file.txt, folder and pipe" in snapshot.notices[0]


def test_a_link_in_a_zip_is_left_out():
    link = zipfile.ZipInfo("notes.txt")
    link.external_attr = stat.S_IFLNK << 16
    snapshot = read_snapshot("shop.zip", zipped({link: "../notes.txt", "app.py": "x"}), DEFAULT_LIMITS)

    assert (snapshot.name, snapshot.files) == ("shop", {"app.py": "x"})


def test_what_is_packed_reads_back_and_holds_nothing_that_was_left_out(take):
    snapshot = take({"app/é.py": "print('é')\r\n", "app/logo.png": "\0png", "app/.env": "KEY=1"})
    again = read_snapshot("stored.zip", snapshot.packed(), DEFAULT_LIMITS)

    assert (again.name, again.files) == ("shop", {"app/logo.png": "", "app/é.py": "print('é')\r\n"})
    assert len(zipfile.ZipFile(io.BytesIO(snapshot.packed())).namelist()) == 2


def test_limits_hold(take):
    with pytest.raises(TooLarge, match="PLANNER_MAX_ARCHIVE_ENTRIES"):
        take({"a.py": "", "b.py": "", "c.py": ""}, Limits(archive_entries=2))


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"text", "damaged"),
        (zipped({"../a.py": ""}), "leaves the archive"),
        (zipped({".env": ""}), "no file"),
    ],
    ids=["no zip", "a path that leaves", "only secrets"],
)
def test_a_useless_zip_is_refused(content, why):
    with pytest.raises(BadInput, match=f"shop.zip .*{why}"):
        read_snapshot("shop.zip", content, DEFAULT_LIMITS)


PYPROJECT = (
    '[project]\nrequires-python = ">=3.12"\ndependencies = ["Django>=5.1", "psycopg[binary]", "pytest"]'
)
PACKAGE = '{"scripts": {"test": "vitest"}, "dependencies": {"react": "^19.0.0"}}'
GO_MOD = "module shop\n\ngo 1.23\n\nrequire (\n\tgithub.com/spf13/cobra v1.8.1\n\tgorm.io/gorm v1.2.0 // indirect\n)\n"
POM = "<groupId>org.springframework.boot</groupId>\n<artifactId>parent</artifactId>\n<version>3.4.1</version>"


@pytest.mark.parametrize(
    ("files", "languages", "command"),
    [
        ({"requirements.txt": "flask \r\npytest\r\n".encode("utf-16")}, "Python, Flask, pytest", "pytest"),
        ({"pyproject.toml": PYPROJECT}, "Python >=3.12, Django >=5.1, pytest, PostgreSQL", "pytest"),
        (
            {"pyproject.toml": PYPROJECT, "uv.lock": 'name = "django"\nversion = "5.1.4"'},
            "Python >=3.12, Django 5.1.4, pytest, PostgreSQL",
            "uv run pytest",
        ),
        (
            {"requirements.txt": "flask==3.0.3\r\n", "Makefile": "test: lint\n"},
            "Python, Flask 3.0.3",
            "make test",
        ),
        (
            {"package.json": PACKAGE, "pnpm-lock.yaml": "  react@19.0.2:"},
            "Node.js, React 19.0.2",
            "pnpm test",
        ),
        (
            {"package.json": PACKAGE, "package-lock.json": '"node_modules/react": {\n"version": "19.1.0"'},
            "Node.js, React 19.1.0",
            "npm test",
        ),
        ({"package.json": '{"scripts": {"test": "echo none && exit 1"'}, "Node.js", ""),
        (
            {"go.mod": GO_MOD, ".github/workflows/ci.yml": "      - run: go test -race ./...\n"},
            "Go 1.23, Cobra 1.8.1",
            "go test -race ./...",
        ),
        ({"Cargo.toml": 'axum = { version = "0.8", features = [] }'}, "Rust, Axum 0.8", "cargo test"),
        ({"pom.xml": f"{POM}<java.version>21<", "mvnw": ""}, "Java 21, Spring Boot 3.4.1", "./mvnw test"),
        (
            {"Gemfile": 'gem "rails"\ngem "rspec-rails"', "Gemfile.lock": "    rails (8.0.1)"},
            "Ruby, Rails 8.0.1, RSpec",
            "bundle exec rspec",
        ),
        (
            {"api/go.mod": "go 1.23", "web/package.json": PACKAGE, "examples/Cargo.toml": ""},
            "Node.js, React ^19.0.0, Go 1.23",
            "(cd api && go test ./...) && (cd web && npm test)",
        ),
    ],
)
def test_the_stack_and_the_test_command_are_read(files, languages, command):
    snapshot = from_zip(files)

    assert (", ".join(stack_in(snapshot)), command_in(snapshot)) == (languages, command)
