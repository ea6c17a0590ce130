# Sourced by the other scripts: moves to the repository's root and builds .venv from the lock files.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

UV_VERSION=0.13.15

fail() {
    echo "$1" >&2
    exit 2
}

find_python() {
    local python
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "Planner needs Python 3.11 or later. Install it, or name it with PYTHON=/path/to/python."
}

ensure_uv() {
    [ -x .venv/bin/uv ] && return
    local python
    python=$(find_python) || exit 2
    echo "Setting up .venv (first run only)..." >&2
    "$python" -m venv .venv || fail "Could not create .venv. On Debian or Ubuntu, install python3-venv."
    .venv/bin/python -m pip install --quiet --disable-pip-version-check "uv==$UV_VERSION"
}

# install app|dev: does nothing when .venv already matches that lock file.
install() {
    local lock="requirements/$1.txt" stamp=".venv/installed-$1" wanted
    wanted="$PWD $(cat "$lock" pyproject.toml | cksum)"
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        ensure_uv
        .venv/bin/uv pip install --quiet --python .venv --compile-bytecode --require-hashes --requirement "$lock"
        .venv/bin/uv pip install --quiet --python .venv --no-deps --editable .
        echo "$wanted" >"$stamp"
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}
