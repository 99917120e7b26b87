"""Any bytes are read as records or refused with a cause, and never raise. See README.md."""

import io
import json
import sys

import atheris

with atheris.instrument_imports(include=["ingest"]):
    from ingest.model import Located, Problem
    from ingest.readers import read_located


def read(data: bytes) -> None:
    records = list(read_located([io.BytesIO(data)]))
    assert records, "neither read nor refused"
    for record in records:
        if isinstance(record, Located):
            json.dumps(record.bug.to_dict())
        elif isinstance(record, Problem):
            assert record.cause


if __name__ == "__main__":
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
