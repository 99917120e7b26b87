"""Any text passes the page reader, redaction, the facts and the version order. See README.md."""

import sys

import atheris

with atheris.instrument_imports(include=["ingest"]):
    from ingest.facts import add_facts, strip_facts
    from ingest.fix_claims import claimed_bugs
    from ingest.model import Located
    from ingest.redact import redact, redact_bug
    from ingest.trackers.bugzilla.text import looks_like_report, read_pages
    from ingest.versions import has_fix


def read(data: bytes) -> None:
    text = data.decode(errors="replace")
    looks_like_report(text)
    claimed_bugs(text, "github.com/example/widget")
    clean, _ = redact(text)
    assert redact(clean) == (clean, 0)
    words = text.split()[:20]
    for word in words:
        has_fix(word, words)
    for record in read_pages(text, "page"):
        if isinstance(record, Located):
            stated, _ = redact_bug(record.bug)
            assert strip_facts(add_facts(stated)) == stated


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
