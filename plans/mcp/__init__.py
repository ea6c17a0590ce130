"""The MCP server for coding agents. It calls the REST API, and so needs no database of its own."""
