"""Which bugs each synced source lists, and the attachments that wait to be read."""

from kb.store.format import Migration

MIGRATION = Migration(
    "sync",
    """
CREATE TABLE kb_source_bugs (
    source INTEGER NOT NULL, key TEXT NOT NULL, round INTEGER NOT NULL, private INTEGER NOT NULL,
    asked INTEGER NOT NULL DEFAULT 0, gone INTEGER NOT NULL DEFAULT 0, pruned TEXT,
    PRIMARY KEY (source, key)
) WITHOUT ROWID;
CREATE TABLE kb_downloads (
    bug_id INTEGER NOT NULL REFERENCES bugs(id) ON DELETE CASCADE, number TEXT NOT NULL,
    source INTEGER NOT NULL, name TEXT NOT NULL, url TEXT NOT NULL, size INTEGER, media_type TEXT,
    private INTEGER NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0, over_bytes INTEGER NOT NULL DEFAULT 0, rules INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (bug_id, number)
) WITHOUT ROWID
""",
    format=2,
)
