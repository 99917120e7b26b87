"""The one parser of references to bugs, pull requests, commits and revisions."""

from ingest.references.addresses import change_id, change_name, change_url, commit_hash, key_from_url
from ingest.references.names import bare_id, bugs_at, spelled_change, spelled_key, typed_change

__all__ = [
    "bare_id",
    "bugs_at",
    "change_id",
    "change_name",
    "change_url",
    "commit_hash",
    "key_from_url",
    "spelled_change",
    "spelled_key",
    "typed_change",
]
