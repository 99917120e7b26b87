import asyncio
import csv
import io
import os
from pathlib import Path

import pytest

from kb.web import bodies
from tests.web.serving import FORMULA, document, texts

CHUNK = b"x" * 65_536
PART = b'--b\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
FILE_PART, TEXT_PART = PART % (b"files", b'; filename="a.log"'), PART % (b"text", b"")
MULTIPART = {"content-type": "multipart/form-data; boundary=b"}
FORM_WITH_COOKIE = {"content-type": "application/x-www-form-urlencoded", "cookie": "a=b"}


class Body:
    """A long body that counts how much of it was taken."""

    def __init__(self, opening=b""):
        self.opening, self.chunks = opening, 0

    async def __aiter__(self):
        yield self.opening
        for self.chunks in range(1, 1000):
            yield CHUNK


@pytest.mark.parametrize(
    ("path", "headers", "opening", "chunks"),
    [
        ("/-/lookup.json", {}, b'{"text": "', 4),
        ("/-/lookup.json", MULTIPART, FILE_PART, 4),
        ("/-/lookup", FORM_WITH_COOKIE, b"text=", 4),
        ("/acme/bugs", FORM_WITH_COOKIE, b"text=", 4),
        ("/-/lookup", MULTIPART, TEXT_PART, 4),
        ("/-/lookup", MULTIPART, FILE_PART, 16),
    ],
)
def test_an_oversized_body_is_refused_before_it_is_read_whole(
    client, monkeypatch, path, headers, opening, chunks
):
    monkeypatch.setattr(bodies, "TEXT_BYTES", 4 * len(CHUNK))
    monkeypatch.setattr(bodies, "UPLOAD_BYTES", 16 * len(CHUNK))
    for declared, taken in (({}, chunks), ({"content-length": str(999 * len(CHUNK))}, 0)):
        body = Body(opening)
        response = client.post(path, content=body, headers=headers | declared)
        assert (response.status_code, body.chunks) == (413, taken)
        assert "over the limit" in response.text


def test_too_many_files_are_refused_with_advice(client):
    files = [("files", (f"{n}.log", b"ok\n")) for n in range(bodies.MOST_PARTS + 1)]
    assert (
        "one archive" in texts(document(client.post("/-/lookup", files=files), 413), "//*[@role='alert']")[0]
    )


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (FILE_PART + b"ERROR: cut", MULTIPART, "cut short"),
        (b"--b\r\nnonsense\r\n\r\n", MULTIPART, "cannot be read"),
        (b"", {"content-type": "multipart/form-data"}, "boundary"),
    ],
)
def test_a_broken_form_is_refused(client, body, headers, cause):
    assert (
        cause
        in texts(
            document(client.post("/-/lookup", content=body, headers=headers), 400), "//*[@role='alert']"
        )[0]
    )


def rows(response):
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


@pytest.mark.parametrize(
    "path",
    [
        "/acme/bugs.csv?number=9",
        "/acme/bugs.csv?number=9&_stream=1&_dl=1",
        "/acme.csv?sql=select * from bugs where number = 9",
    ],
)
def test_csv_holds_no_formula(client, path):
    (row,) = rows(client.get(path))
    assert (row["title"], row["description"], row["component"]) == (
        f"'{FORMULA}",
        "'-2+3\n@SUM(A1)",
        "'@risk",
    )
    assert (row["severity"], row["status"]) == ("-5", "NEW")


@pytest.mark.parametrize(
    ("cell", "escaped"),
    [
        ("+1", True),
        ("\t1", True),
        ("\r=1", True),
        (" \n=1", True),
        ('a",=1', False),
        ("a\n=1", False),
        ("-1.5", False),
        ("é", False),
    ],
)
def test_only_the_start_of_a_cell_is_escaped(client, cell, escaped):
    (row,) = rows(client.get("/acme.csv", sql="select :cell as a, '' as b, :cell as c", cell=cell))
    assert row["a"] == row["c"] == ("'" if escaped else "") + cell


def test_json_keeps_the_text_as_it_is(client):
    assert client.get("/acme/bugs.json", number=9, _shape="array").json()[0]["title"] == FORMULA


def test_pages_allow_no_inline_or_outside_script(client):
    assert client.get("/-/lookup").headers["content-security-policy"].startswith("default-src 'self';")


def upload(client, chunks, ending):
    """Sends the chunks of a form, then lets `ending` give every further message. Gives the status."""
    messages = [{"type": "http.request", "body": chunk, "more_body": more} for chunk, more in chunks]
    headers = [(name.encode(), value.encode()) for name, value in MULTIPART.items()]
    scope = {"type": "http", "method": "POST", "path": "/-/lookup", "query_string": b"", "headers": headers}
    sent = []

    async def receive():
        return messages.pop(0) if messages else await ending()

    async def send(message):
        sent.append(message)

    client.loop.run_until_complete(client.app(scope, receive, send))
    return sent[0]["status"]


async def hang_up():
    return {"type": "http.disconnect"}


@pytest.mark.parametrize(("ending", "status"), [(hang_up, 400), (asyncio.Event().wait, 408)])
def test_an_upload_that_breaks_off_leaves_no_file(client, monkeypatch, tmp_path, ending, status):
    spooled = []

    def open_files():
        links = [Path(os.path.realpath(link)) for link in Path("/dev/fd").iterdir()]
        return [link for link in links if link.is_relative_to(tmp_path)]

    async def look_then_end():
        spooled.extend(open_files())
        return await ending()

    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.2)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert upload(client, [(FILE_PART + 3 * CHUNK, True)], look_then_end) == status
    assert (len(spooled), open_files(), list(tmp_path.iterdir())) == (1, [], [])


def test_a_lookup_stops_when_its_sender_has_gone(client):
    log = b"2024-01-01 10:00:00 INFO all is well\n" * 50_000
    assert upload(client, [(FILE_PART + log + b"\r\n--b--\r\n", False)], hang_up) == 400
