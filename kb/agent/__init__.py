"""bugkb for programs: the comment bot and the MCP server."""
