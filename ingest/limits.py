"""Bounds on input, set well above real use. docs/limits.md explains each."""

MB = 1024 * 1024

RECORD_BYTES = 32 * MB
"""One bug as exported, or one document that cannot be streamed."""

RECORD_PARTS = 1_000_000
"""Values, elements, cells or lines in one record. Each costs far more memory than its text."""

FIELD_CHARS = 1 * MB
"""A title, label or other field that is no description or comment."""

TAG_ATTRIBUTES = 5000
"""Attributes of one HTML tag. The parser compares each with all the others."""

BLANK_LINES = 2_000_000
"""Blank lines or rows on end. A spreadsheet can hold half as many."""

PROBLEMS_ON_END = 100_000
"""Refused records with no good one between, after which the rest of the file is refused too."""

LINE_CHARS = 64 * 1024
"""How much of one log record is examined for a signature."""

NESTING_DEPTH = 200
"""Levels of JSON, XML or Atlassian Document Format in one record."""

ARCHIVE_DEPTH = 8
"""Archives and compressed files within each other."""

EXPANSION_RATIO = 500
"""Unpacked bytes for each packed byte, once `EXPANSION_FREE_BYTES` are passed."""

EXPANSION_FREE_BYTES = 512 * MB

QUERY_CHARS = 16 * MB
"""Text passed to a lookup. Larger logs go in as files, which are streamed."""

UNSETTLED_BYTES = 64 * MB
"""Rows of a table held back while no date has shown whether days or months come first."""

MEMBER_HEADER_BYTES = 1 * MB
"""The name and attributes of one member of an archive."""

WORKBOOK_MEMORY_BYTES = 2048 * MB
"""For reading one workbook, which cannot be streamed."""

WORKBOOK_SECONDS = 300
"""Processor time for reading one workbook."""
