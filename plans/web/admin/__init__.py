"""The Django admin, which writes only through actions. docs/development.md says how to add a table."""
