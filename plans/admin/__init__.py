"""The Django admin, as one more door onto the actions. docs/admin.md says how to add a model."""
