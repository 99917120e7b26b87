"""Reading requests. `guards` enforces the limits as the bytes arrive."""

import asyncio
import io
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, cast
from urllib.parse import parse_qsl

from datasette.utils.asgi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, MultipartState, parse_options_header

from kb import QUERY_CHARS
from kb.web.replies import Refusal
from kb.web.site import in_thread

MB = 1024 * 1024
TEXT_BYTES = QUERY_CHARS
"""A JSON body, or the text of a form."""

UPLOAD_BYTES = 512 * MB
"""A form with its files, which are spooled to temporary files."""

MOST_PARTS = 200
"""Files and fields in one form. Each file holds a descriptor."""

STALL_SECONDS = 60.0
"""How long a sender may fall silent in the middle of a body."""

_SPOOL_FROM_BYTES = 64 * 1024


@dataclass
class Submission:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[BinaryIO] = field(default_factory=list)
    file_bytes: int = 0
    abandoned: threading.Event = field(default_factory=threading.Event)

    def again(self) -> list[BinaryIO]:
        """The files from their start."""
        for file in self.files:
            file.seek(0)
        return self.files

    def check_wanted(self, *_: object) -> None:
        """Stops the worker that calls it, once the sender has gone."""
        if self.abandoned.is_set():
            raise Refusal(400, "the request broke off")


def too_large(most: int) -> Refusal:
    advice = "`bugkb lookup --file` reads logs of any size"
    return Refusal(413, f"the request is over the limit of {most // MB} MB; {advice}")


def is_multipart(request: Request) -> bool:
    return bool(request.headers.get("content-type", "").lower().startswith("multipart/form-data"))


async def read_body(request: Request) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request)])


@asynccontextmanager
async def read_form(request: Request) -> AsyncIterator[Submission]:
    """The arguments of the address and of the body. Uploaded files last as long as the block."""
    form = Submission({name: request.args[name] for name in request.args})
    with ExitStack() as cleanup:
        if request.method == "POST" and is_multipart(request):
            await _read_parts(request, form, cleanup)
            watcher = asyncio.ensure_future(request.receive())  # All that can follow a body is its end.
            watcher.add_done_callback(lambda _: form.abandoned.set())
            cleanup.callback(watcher.cancel)
        elif request.method == "POST":
            body = (await read_body(request)).decode(errors="replace")
            if body.count("&") >= MOST_PARTS:
                raise _too_many_parts()
            form.fields.update(await in_thread(lambda: parse_qsl(body), slow=len(body) > MB))
        yield form


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    more = True
    while more:
        try:
            message = await asyncio.wait_for(request.receive(), STALL_SECONDS)
        except TimeoutError:
            raise Refusal(408, f"nothing more arrived for {STALL_SECONDS:.0f} seconds") from None
        if message["type"] != "http.request":
            raise Refusal(400, "the request broke off")
        more = message.get("more_body", False)
        yield message.get("body", b"")


class _Upload(io.BufferedIOBase):
    """A spooled file under the name that its sender gave it, which is only ever a label."""

    def __init__(self, name: str, file: IO[bytes], form: Submission) -> None:
        self.name, self._file, self._form = name, file, form
        file.seek(0)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        self._form.check_wanted()
        return self._file.read(-1 if size is None else size)


class _Parts:
    """The multipart parser's callbacks. They own each file from its first byte, to close it at the end."""

    def __init__(self, form: Submission, cleanup: ExitStack) -> None:
        self._form, self._cleanup = form, cleanup
        self._count = self._text_bytes = 0

    def on_part_begin(self) -> None:
        self._count += 1
        if self._count > MOST_PARTS:
            raise _too_many_parts()
        self._header = [b"", b""]
        self._disposition: dict[bytes, bytes] = {}
        self._file: IO[bytes] = self._cleanup.enter_context(SpooledTemporaryFile(_SPOOL_FROM_BYTES))  # noqa: SIM115

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header[0] += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header[1] += data[start:end]

    def on_header_end(self) -> None:
        if self._header[0].lower() == b"content-disposition":
            self._disposition = parse_options_header(self._header[1])[1]
        self._header = [b"", b""]

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._text_bytes += 0 if b"filename" in self._disposition else end - start
        if self._text_bytes > TEXT_BYTES:
            raise too_large(TEXT_BYTES)
        self._file.write(data[start:end])

    def on_part_end(self) -> None:
        names = {key: value.decode(errors="replace") for key, value in self._disposition.items()}
        if b"filename" not in names:
            self._file.seek(0)
            self._form.fields[names.get(b"name", "")] = self._file.read().decode(errors="replace")
        elif names[b"filename"] or self._file.tell():  # A browser sends an empty part when no file is chosen.
            self._form.file_bytes += self._file.tell()
            upload = _Upload(names[b"filename"] or "upload", self._file, self._form)
            self._form.files.append(cast(BinaryIO, upload))


async def _read_parts(request: Request, form: Submission, cleanup: ExitStack) -> None:
    if not (boundary := parse_options_header(request.headers["content-type"])[1].get(b"boundary")):
        raise Refusal(400, "the form cannot be read: it names no boundary")
    parts = _Parts(form, cleanup)
    callbacks: Any = {name: getattr(parts, name) for name in vars(_Parts) if name.startswith("on_")}
    try:
        parser = MultipartParser(boundary, callbacks)
        async for chunk in _chunks(request):
            await in_thread(partial(parser.write, chunk))
    except FormParserError as error:
        raise Refusal(400, f"the form cannot be read: {error}") from None
    except OSError as error:
        raise Refusal(507, f"the server has no room for the upload: {error.strerror}") from None
    if parser.state != MultipartState.END:
        raise Refusal(400, "the form is cut short")


def _too_many_parts() -> Refusal:
    return Refusal(413, f"the form has over {MOST_PARTS} files and fields; pack the files into one archive")
