"""The contracts that a design states: reading them, writing them out, and comparing two schemas."""
