"""The door for background work: the worker, its jobs and the sweeper."""
