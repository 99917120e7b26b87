"""Small runs, and their failures as they are read."""

import io
import tarfile
from xml.sax.saxutils import escape

from ingest.runs import failures_in
from kb.search.read.query import Hints
from kb.search.read.request import read_request

CHUNK = "snapshot manifest lists a chunk beyond the declared volume extent"
LEASE = "lease keeper rejected the renewal of an orphaned membership ticket"
LEDGER = "quota ledger is negative after compaction"


def named(name, content):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    stream.name = name
    return stream


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return named("bundle.tar.gz", packed.getvalue())


def junit(**failures):
    cases = "".join(
        f'<testcase name="{name}"><failure>{escape(text)}</failure></testcase>\n'
        for name, text in failures.items()
    )
    return named("junit.xml", f"<testsuite>\n{cases}</testsuite>")


def read(*files, all_logs=False):
    request = read_request("", "", Hints(), files, all_logs=all_logs)
    return request.files, failures_in(request.files.reported, request.signatures, dict(request.files.texts))[
        0
    ]


def failures(*files):
    return read(*files)[1]
