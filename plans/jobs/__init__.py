"""Background work: the Celery worker, its jobs, and the sweeper that finds abandoned work."""
