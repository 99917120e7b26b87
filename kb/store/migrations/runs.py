"""The history of recorded runs."""

from kb.store.format import Migration

MIGRATION = Migration(
    "runs",
    """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    url TEXT,
    recorded TEXT NOT NULL,
    product TEXT,
    version TEXT,
    platform TEXT
);
CREATE INDEX runs_recorded ON runs (recorded);
CREATE TABLE run_failures (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    error TEXT NOT NULL,
    file TEXT,
    line INTEGER,
    count INTEGER NOT NULL,
    flaky INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    bug TEXT,
    fingerprint TEXT NOT NULL,
    text TEXT NOT NULL,
    signatures TEXT NOT NULL,
    PRIMARY KEY (run_id, position)
);
CREATE INDEX run_failures_fingerprint ON run_failures (fingerprint, run_id);
CREATE INDEX run_failures_bug ON run_failures (bug, run_id) WHERE bug IS NOT NULL
""",
    format=2,
)
