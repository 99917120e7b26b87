"""Files, folders, pipes and archives as one sequence of named streams."""

from ingest.files.unpack import InputFile
from ingest.files.walker import Progress, Source, walk

__all__ = ["InputFile", "Progress", "Source", "walk"]
