"""The one parser of references to bugs, pull requests, commits and revisions."""

from ingest.references.addresses import change_name, change_url, key_from_url
from ingest.references.names import bare_id, bugs_at, spelled_key

__all__ = ["bare_id", "bugs_at", "change_name", "change_url", "key_from_url", "spelled_key"]
