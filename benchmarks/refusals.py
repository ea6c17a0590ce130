"""Measures how soon each hostile design is refused: `python -m benchmarks.refusals`.

Each is read in a process of its own, so the time includes starting Python and loading the reader.
The process is capped at 2 GB and 20 seconds.
Exits with 1 if one is accepted, or takes more than the bounds.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS, MEGABYTES = 2, 500
READ = """
import re, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from pathlib import Path
from plans.errors import BadInput
from plans.designs import load_paths, read_design
try:
    read_design(load_paths([Path(sys.argv[1])])[0])
except BadInput as error:
    print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1], error)
"""
WRITE = """
import sys
from pathlib import Path
from plans.limits import DEFAULT_LIMITS
from tests.designs.hostile import HOSTILE
for name, (make, _) in HOSTILE.items():
    Path(sys.argv[1], name).write_bytes(make(DEFAULT_LIMITS))
"""


def measure(file: Path) -> bool:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    start = os.times()
    output = subprocess.run([sys.executable, "-c", READ, file], check=False, capture_output=True, text=True)
    end = os.times()
    seconds = end.children_user + end.children_system - start.children_user - start.children_system
    kilobytes, _, cause = output.stdout.partition(" ")
    megabytes = int(kilobytes or 0) / 1024
    print(f"{file.name:<24} {seconds:5.2f} s {megabytes:5.0f} MB  {cause[:90].strip() or 'NOT REFUSED'}")
    return bool(cause) and seconds <= SECONDS and megabytes <= MEGABYTES


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", WRITE, folder], check=True)
        results = [measure(file) for file in sorted(Path(folder).iterdir())]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
