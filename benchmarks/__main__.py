"""Runs every benchmark in turn, or those that are named: `python -m benchmarks [NAME...]`."""

import subprocess
import sys

NAMES = [
    "planning",
    "validate",
    "changes",
    "edit_cost",
    "refusals",
    "claims",
    "building",
    "pages",
    "load",
    "drill",
]


def main(names: list[str]) -> int:
    if unknown := set(names) - set(NAMES):
        print(
            f"There is no benchmark called {min(unknown)}. Choose from: {', '.join(NAMES)}.", file=sys.stderr
        )
        return 2
    missed = []
    for name in names or NAMES:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            missed.append(name)
    if missed:
        print(f"\nMissed a bound, or failed: {', '.join(missed)}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
