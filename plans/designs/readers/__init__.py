"""A module for each file type. Its `read(name, content, limits)` gives the text of the document."""
