"""Files in and out: designs, reports and plans."""
