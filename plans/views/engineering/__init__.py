"""The graph, files, blueprint, schema reports and patterns."""
