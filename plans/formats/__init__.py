"""The syntax that exports and imports share: the plan as JSON, and task lists in Markdown."""
