"""Any text gives signatures without raising, the same with and without caches. See README.md."""

import io
import sys

import atheris

with atheris.instrument_imports(include=["ingest.logs"]):
    from ingest import logs
    from ingest.logs.extractor import REPETITIVE_CHARS

# A line that holds no error, and makes a text long enough to be read through the caches.
PADDING = "\n" + " " * REPETITIVE_CHARS


def extract(data: bytes) -> None:
    text = data.decode(errors="replace")
    found = logs.find_signatures(text)
    for signature in found:
        logs.explain_signature(signature)
        assert signature.text.strip() and signature.count > 0
        assert 1 <= (signature.line or 0) <= data.count(b"\n") + data.count(b"\r") + 1
        assert logs.compare(signature.text, signature.text).same
        assert 0 <= logs.compare(signature.text, found[0].text).score <= 1
    assert logs.find_signatures(f"{text}\n{PADDING}") == logs.find_signatures(f"{text}\n\n")
    masked = logs.mask(text.partition("\n")[0])
    assert logs.mask(masked) == masked
    logs.split_prose(text)
    scanner = logs.Scanner()
    scanner.feed(io.BytesIO(data), "fuzz.log")
    scanner.signatures()


if __name__ == "__main__":
    atheris.Setup(sys.argv, extract)
    atheris.Fuzz()
