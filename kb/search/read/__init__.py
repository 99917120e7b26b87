"""Stage 1: what the caller gave, as redacted text, lines and errors."""
