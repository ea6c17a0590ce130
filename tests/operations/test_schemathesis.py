"""Generated requests against a served API that holds real data. SCHEMATHESIS_SECONDS makes the search longer."""

import os
import subprocess
import sys
from pathlib import Path

from tests.cast import SAMPLE
from tests.scenes import review
from tests.stack import start_run, wait_for_run

SCHEMATHESIS = str(Path(sys.executable).with_name("schemathesis"))
CONFIG = Path(__file__).with_name("schemathesis.toml")
PROJECT = "/projects/refunds"


def test_no_request_gets_a_500(stack):
    token = stack.token()
    api = stack.start().api(token)
    assert wait_for_run(api, start_run(api, SAMPLE))["status"] == "succeeded"
    api.post(f"{PROJECT}/plan/approve").raise_for_status()
    report = review("`shop/a.py:4` drops cents")
    api.post(f"{PROJECT}/reports", files={"file": ("review.md", report)}).raise_for_status()
    before = api.get(f"{PROJECT}/events").json()["count"]

    seconds = os.environ.get("SCHEMATHESIS_SECONDS")
    depth = ["--max-time", seconds] if seconds else ["--phases=fuzzing", "--max-examples=5", "--seed=1"]
    command = [SCHEMATHESIS, "--config-file", CONFIG, "run", f"{stack.url}/api/v1/openapi.json", *depth]
    done = subprocess.run(
        command, env=os.environ | {"TOKEN": token}, cwd=stack.folder, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert api.get(f"{PROJECT}/events").json()["count"] > before + 10  # It got past the 401s and the 404s.
    assert "Traceback" not in stack.output
    assert stack.planner("verify").returncode == 0
