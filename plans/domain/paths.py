"""Paths in the repository that a plan is for. Planner compares them as text, and never opens them."""

import fnmatch
import posixpath
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


DEFAULT_EXEMPT = _words(
    """
    README README.* *.lock *.lockb *-lock.json *-lock.yaml *.lock.json *.lockfile npm-shrinkwrap.json
    package.json deno.json pyproject.toml setup.py setup.cfg requirements*.txt requirements*.in Pipfile
    go.mod go.sum Cargo.toml Gemfile *.gemspec composer.json pom.xml build.gradle build.gradle.kts
    *.csproj *.fsproj Package.swift Package.resolved Podfile pubspec.yaml mix.exs
    """
)
"""Manifests, lock files and READMEs: many tasks add a line to them, and the lines merge."""

_EXTENSIONS = frozenset(
    _words(
        """
        adoc astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv dart ex exs erl feature fs go
        gql gradle graphql groovy h hbs hcl hpp hs htm html ini ipynb j2 java jinja js json jsonc jsx kt kts
        less lock lua md mdx mjs mts php plist po prisma properties proto ps1 py pyi rb rs rst sass scala
        scss sh sol sql svelte svg swift tf toml ts tsx txt vue xaml xml yaml yml zig
        """
    )
)
_WHOLE_NAMES = frozenset(
    _words(
        """
        Dockerfile Makefile Gemfile Procfile Jenkinsfile go.mod go.sum
        .dockerignore .editorconfig .env .env.example .gitignore
        """
    )
)
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:|[A-Za-z][\w+.-]*://|\$\{?\w+\}?/|%\w+%")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+")
# Scripts without spaces run straight into a path, so they end one.
_LETTER = r"[^\W\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af]"
_TOKEN = re.compile(rf"(?:{_LETTER}|[./\\@~*<>{{}}$+-]|(?<=/)(?:\[+[\w.-]+\]+|\([\w-]+\)(?=/)))+\(?")
_PLACEHOLDER = re.compile(r"[*<>{}$]|\w@\w|\(\Z")
_LIBRARY = re.compile(
    r"[A-Z][A-Za-z0-9]*\.js|(?:node|next|nuxt|vue|react|express|three|d3|chart)\.js|process\.env"
)


@lru_cache(maxsize=65_536)
def file_key(path: str) -> str:
    """A normalised path, equal for two spellings of one file on Linux, macOS or Windows."""
    plain = unicodedata.normalize("NFC", path.strip()).replace("\\", "/")
    return posixpath.normpath(plain).casefold()


def is_safe(path: str) -> bool:
    """Whether the path names something inside the repository."""
    if _CONTROL.search(path) or _ABSOLUTE.match(path.strip().replace("\\", "/")):
        return False
    return file_key(path).partition("/")[0] not in {".", ".."}


def is_exempt(path: str, patterns: Sequence[str] = DEFAULT_EXEMPT) -> bool:
    """Whether tasks may share this file. Patterns match the whole path or the file's name, ignoring case."""
    matcher, key = _matcher(tuple(patterns)), file_key(path)
    return bool(patterns) and bool(matcher.match(key) or matcher.match(posixpath.basename(key)))


@lru_cache(maxsize=64)
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(file_key(pattern)) for pattern in patterns))


def paths_in(text: str) -> tuple[str, ...]:
    """The repository files that a text names, once each, in order. Addresses and routes are not files."""
    found: dict[str, str] = {}
    if "." not in text and "file" not in text:
        return ()
    for word in (_ADDRESS.sub(" ", text) if "://" in text else text).split():
        if "." in word or "file" in word:
            for token in _TOKEN.findall(word):
                path = token.rstrip(".").strip("*").rstrip(".").replace("\\", "/").removeprefix("./")
                if _is_file(path):
                    found.setdefault(file_key(path), path)
    return tuple(found.values())


def _is_file(path: str) -> bool:
    name = posixpath.basename(path)
    stem, _, extension = name.rpartition(".")
    if name not in _WHOLE_NAMES and not (stem and extension in _EXTENSIONS):
        return False
    # "React/Next.js" is two libraries, and "src/App.js" is a file.
    is_library = _LIBRARY.fullmatch(name) and (name == path or path[0].isupper())
    return is_safe(path) and not is_library and not _PLACEHOLDER.search(path)
