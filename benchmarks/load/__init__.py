"""Many clients on a large site, and the memory of a small one at rest."""
