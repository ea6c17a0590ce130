"""Rows to the domain's values, and back. Only actions call the half that writes."""
