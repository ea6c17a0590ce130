"""Reads, already limited to what the person may see. Nothing here writes."""
