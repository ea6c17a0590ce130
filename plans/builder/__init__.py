"""Works a plan in a git repository, as a client of the REST API. docs/guides/build-a-plan.md describes it."""
