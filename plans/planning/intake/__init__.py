"""Intake: what the design leaves open, as questions that each carry their best assumption."""
