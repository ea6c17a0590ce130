"""Asking a language model: providers, stored calls, and checked answers."""
