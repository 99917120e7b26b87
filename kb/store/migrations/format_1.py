"""The first format."""

from kb.store.format import APPLICATION_ID, Migration

_BUG = "bug_id INTEGER NOT NULL REFERENCES bugs(id) ON DELETE CASCADE"
_IN_ORDER = "PRIMARY KEY (bug_id, position)"

# Kept current by the writer: triggers would flush the full-text index after every row.
_FULL_TEXT = "tokenize='porter unicode61 remove_diacritics 2'"

_SCHEMA = f"""
CREATE TABLE bugs (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    title TEXT,
    status TEXT,
    resolution TEXT,
    product TEXT,
    component TEXT,
    version TEXT,
    severity TEXT,
    priority TEXT,
    created TEXT,
    updated TEXT,
    closed TEXT,
    tracker TEXT NOT NULL,
    number TEXT COLLATE NOCASE,
    url TEXT,
    family TEXT NOT NULL,
    master TEXT NOT NULL,
    private INTEGER NOT NULL,
    description TEXT
);
CREATE INDEX bugs_by_number ON bugs(number);
CREATE INDEX bugs_by_family ON bugs(family);
CREATE INDEX bugs_by_created ON bugs(created);
CREATE INDEX bugs_by_tracker ON bugs(tracker);
CREATE INDEX bugs_by_product ON bugs(product);
CREATE INDEX bugs_by_component ON bugs(component);
CREATE INDEX bugs_by_status ON bugs(status);
CREATE INDEX bugs_by_resolution ON bugs(resolution);

CREATE TABLE comments (
    id INTEGER PRIMARY KEY, {_BUG}, position INTEGER NOT NULL,
    number INTEGER, author TEXT, created TEXT, private INTEGER NOT NULL, text TEXT NOT NULL,
    UNIQUE (bug_id, position)
);
CREATE TABLE aliases ({_BUG}, position INTEGER NOT NULL, alias TEXT NOT NULL COLLATE NOCASE, {_IN_ORDER});
CREATE INDEX aliases_by_alias ON aliases(alias);
CREATE TABLE components ({_BUG}, position INTEGER NOT NULL, component TEXT NOT NULL, {_IN_ORDER});
CREATE TABLE keywords ({_BUG}, position INTEGER NOT NULL, keyword TEXT NOT NULL, {_IN_ORDER});
CREATE TABLE advisories ({_BUG}, position INTEGER NOT NULL, advisory TEXT NOT NULL, {_IN_ORDER});
CREATE TABLE versions (
    {_BUG}, position INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('affected', 'target', 'fixed_in', 'last_good')),
    version TEXT NOT NULL, {_IN_ORDER}
);
CREATE TABLE people (
    {_BUG}, position INTEGER NOT NULL,
    role TEXT NOT NULL CHECK (role IN ('reporter', 'assignee', 'qa_contact', 'cc')),
    name TEXT NOT NULL, {_IN_ORDER}
);
CREATE TABLE attachments (
    {_BUG}, position INTEGER NOT NULL,
    name TEXT NOT NULL, number TEXT, private INTEGER NOT NULL, inferred INTEGER NOT NULL, text TEXT,
    {_IN_ORDER}
);
CREATE TABLE links (
    {_BUG}, position INTEGER NOT NULL,
    kind TEXT NOT NULL, target TEXT NOT NULL, target_id INTEGER REFERENCES bugs(id) ON DELETE SET NULL,
    evidence TEXT, inferred INTEGER NOT NULL, comment INTEGER,
    read_kind TEXT NOT NULL, read_tracker TEXT NOT NULL, read_number TEXT NOT NULL COLLATE NOCASE,
    {_IN_ORDER}
);
CREATE INDEX links_by_target ON links(target);
CREATE INDEX links_by_target_id ON links(target_id);
CREATE INDEX links_by_read_number ON links(read_number);
CREATE VIEW stubs AS
    SELECT target AS key, count(DISTINCT bug_id) AS linked_from FROM links
    WHERE target_id IS NULL GROUP BY target;
CREATE TABLE changes (
    {_BUG}, position INTEGER NOT NULL,
    url TEXT NOT NULL, role TEXT NOT NULL CHECK (role IN ('fix', 'cause', 'mention')),
    evidence TEXT, inferred INTEGER NOT NULL, comment INTEGER, state TEXT, release TEXT, {_IN_ORDER}
);
CREATE INDEX changes_by_url ON changes(url);
CREATE TABLE workarounds (
    {_BUG}, position INTEGER NOT NULL,
    text TEXT NOT NULL, comment INTEGER, inferred INTEGER NOT NULL, {_IN_ORDER}
);
CREATE TABLE inferences (
    {_BUG}, position INTEGER NOT NULL,
    field TEXT NOT NULL, value TEXT NOT NULL, evidence TEXT NOT NULL, comment INTEGER, {_IN_ORDER}
);
CREATE TABLE signatures (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE bug_signatures (
    {_BUG}, position INTEGER NOT NULL,
    signature_id INTEGER NOT NULL REFERENCES signatures(id),
    sample TEXT NOT NULL, kind TEXT NOT NULL, frames TEXT NOT NULL,
    comment INTEGER, file TEXT, line INTEGER, count INTEGER NOT NULL, {_IN_ORDER}
);
CREATE INDEX bug_signatures_by_signature ON bug_signatures(signature_id, bug_id);

CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL, subject TEXT, value TEXT NOT NULL, signature TEXT, created TEXT NOT NULL
);
CREATE INDEX corrections_by_kind ON corrections(kind);
CREATE TABLE sources (source TEXT PRIMARY KEY, label TEXT NOT NULL, cursor TEXT, synced TEXT);
CREATE TABLE triage (
    {_BUG}, other_id INTEGER NOT NULL REFERENCES bugs(id) ON DELETE CASCADE,
    confidence REAL NOT NULL, why TEXT NOT NULL, PRIMARY KEY (bug_id, other_id)
);
CREATE INDEX triage_by_other ON triage(other_id);

CREATE TABLE kb_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE kb_stated (
    bug_id INTEGER PRIMARY KEY REFERENCES bugs(id) ON DELETE CASCADE,
    revision INTEGER NOT NULL, facts TEXT NOT NULL
);
CREATE TABLE kb_copies (
    {_BUG}, digest INTEGER NOT NULL, tracker TEXT NOT NULL, PRIMARY KEY (bug_id, digest, tracker)
) WITHOUT ROWID;
CREATE TABLE kb_terms (hash INTEGER PRIMARY KEY, term INTEGER NOT NULL);
CREATE TABLE kb_postings (segment_term INTEGER PRIMARY KEY, postings BLOB NOT NULL);
CREATE TABLE kb_documents (
    bug_id INTEGER PRIMARY KEY REFERENCES bugs(id),
    closed REAL, words BLOB NOT NULL, pairs BLOB NOT NULL, grams BLOB NOT NULL, clues BLOB NOT NULL,
    errors TEXT NOT NULL, thread BLOB NOT NULL
);
CREATE TABLE kb_arrays (
    name TEXT NOT NULL, chunk INTEGER NOT NULL, generation INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (name, chunk)
);
CREATE INDEX kb_arrays_by_generation ON kb_arrays(name, generation);

CREATE VIRTUAL TABLE bugs_fts USING FTS5 (title, description, {_FULL_TEXT}, content="bugs");
CREATE VIRTUAL TABLE comments_fts USING FTS5 (text, {_FULL_TEXT}, content="comments");

PRAGMA application_id = {APPLICATION_ID}
"""

MIGRATION = Migration("format_1", _SCHEMA, format=1)
