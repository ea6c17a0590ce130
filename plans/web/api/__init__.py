"""The REST API, with one router for each subject."""
