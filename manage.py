#!/usr/bin/env python
"""The same commands as `planner`, and Django's own."""

from planner_site.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
