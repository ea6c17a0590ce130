"""The door for coding agents: an MCP server that calls the REST API, and so needs no database of its own."""
