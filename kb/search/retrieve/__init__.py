"""Stage 2: the bugs that are worth comparing in full."""
