"""What a plan is, and what makes one sound. Plain Python, with no I/O."""
