"""Exports and saved pages in, records out. One module reads each format."""

from ingest.readers.dispatch import FORMATS, read_located, read_paths

__all__ = ["FORMATS", "read_located", "read_paths"]
