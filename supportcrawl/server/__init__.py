"""`supportcrawl serve`: the HTTP API, change events, MCP and the console, as a thin layer over the core."""
