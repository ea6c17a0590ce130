"""The commands that work on files. They import no Django, so they start quickly and need no database."""
