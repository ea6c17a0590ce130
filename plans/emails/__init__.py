"""Outgoing email: the text of each message, and its sending."""
