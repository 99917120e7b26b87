"""Any rows under a header are read or refused, with sound line numbers. See README.md."""

import io
import sys

import atheris

with atheris.instrument_imports(include=["ingest"]):
    from ingest.model import Located
    from ingest.readers import read_located

HEADER = b"id,title,created,duplicate of,description\n"


def read(data: bytes) -> None:
    records = list(read_located([io.BytesIO(HEADER + data)]))
    assert records, "neither read nor refused"
    lines = [int(record.position.split()[1]) for record in records if isinstance(record, Located)]
    assert lines == sorted(set(lines)), "a line was read twice"


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
