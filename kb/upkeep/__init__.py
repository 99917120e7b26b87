"""Keeping a database right: check and reindex."""
