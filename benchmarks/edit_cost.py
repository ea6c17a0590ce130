"""What a change costs as the plan grows, and how long others wait for it: `python -m benchmarks.edit_cost`.

SQLite has one write lock. During each large change, a second process claims and releases another team's task.
"""

import os
import sys
import tempfile

import django


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="planner-edits-") as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.pop("CELERY_BROKER_URL", None)
        os.environ.update(PLANNER_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="planner_site.settings")
        django.setup()
        from benchmarks.edit_cases import run  # Its imports need the settings.

        return run(sys.argv[1:] or ["small", "lock", "storage"])


if __name__ == "__main__":
    sys.exit(main())
