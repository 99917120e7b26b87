"""Indexes that let the site filter and count bugs without reading their rows, which hold long text."""

from kb.store.format import Migration

MIGRATION = Migration(
    "site",
    """
    DROP INDEX bugs_by_status;
    CREATE INDEX bugs_by_state ON bugs(status, resolution, product, created);
    CREATE INDEX duplicates_by_master ON bugs(master, key) WHERE master != key;
    CREATE INDEX components_by_name ON components(component, bug_id);
    CREATE INDEX versions_by_name ON versions(kind, version, bug_id)
    """,
    format=2,
)
