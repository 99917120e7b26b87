"""bugkb for programs: the comment bot and the MCP server."""

DEFAULT_THRESHOLD = 0.85
"""The confidence from which the bot comments. Stricter than `known`, since few new issues are duplicates."""
