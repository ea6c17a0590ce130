"""Makes the paths in a report relative to the repository, using what the report shows of its checkout folder."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_FILE_ADDRESS = re.compile(r"\Afile:(?://(?:localhost)?(?=/))?(?:/(?=[A-Za-z]:))?", re.IGNORECASE)
# Where GitHub, Azure, GitLab, Jenkins, CircleCI, Travis, Bitbucket, Buildkite and dev containers check out.
_USUAL_ROOT = re.compile(
    r"""(?:/(?:home|Users)/runner/work|/__w|[A-Z]:/a|/.*?/_work)/(?P<name>[^/]+)/(?:(?P=name)|s)/
    |/home/vsts/work/\d+/s/|/github/workspace/|/builds/[^/]+/[^/]+/|/var/(?:lib/jenkins|jenkins_home)/workspace/[^/]+/
    |/home/circleci/(?:project|repo)/|/home/travis/build/[^/]+/[^/]+/|/opt/atlassian/pipelines/agent/build/
    |/var/lib/buildkite-agent/builds/[^/]+/[^/]+/[^/]+/|/workspaces/[^/]+/|/_/
    |https://(?:github|gitlab)\.com/[^/]+/[^/]+/(?:-/)?blob/[^/]+/""",
    re.VERBOSE,
)


def plain_path(written: str) -> str:
    """With forward slashes, and with no `file:` or `./` before it."""
    path = written.strip().replace("\\", "/")
    if _FILE_ADDRESS.match(path):
        path = unquote(_FILE_ADDRESS.sub("", path))
    return path.removeprefix("./")


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def relative(written: str, roots: Sequence[str] = ()) -> str:
    """Strips a known checkout folder from a path. Any other absolute path is kept, since a guess could be wrong."""
    path = plain_path(written)
    if usual := _USUAL_ROOT.match(path):
        return path[usual.end() :]
    for root in roots:
        folder = f"{plain_path(root).rstrip('/')}/"
        if is_absolute(path) and len(folder) > 1 and path[: len(folder)].lower() == folder.lower():
            return path[len(folder) :]
    return path
