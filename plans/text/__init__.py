"""Plain text, below everything that gives it a meaning."""
