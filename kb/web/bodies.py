"""Reading requests. `guards` enforces the limits as the bytes arrive."""

import asyncio
import io
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from tempfile import TemporaryDirectory
from typing import IO, BinaryIO, cast
from urllib.parse import parse_qsl

from datasette.utils.asgi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import (
    Field,
    File,
    FormParser,
    MultipartParser,
    MultipartState,
    parse_options_header,
)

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
    advice = "compress the logs and upload them, or send only those of what failed"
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
        self.name = name
        self._file = file
        self._form = form
        file.seek(0)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int | None = -1) -> bytes:
        self._form.check_wanted()
        return self._file.read(-1 if size is None else size)


async def _read_parts(request: Request, form: Submission, cleanup: ExitStack) -> None:
    fields: list[Field] = []
    files: list[File] = []

    def keep(file: File) -> None:
        cleanup.callback(file.close)
        files.append(file)

    try:
        config = {
            "UPLOAD_DIR": cleanup.enter_context(TemporaryDirectory(prefix="bugkb-")),
            "UPLOAD_DELETE_TMP": False,  # The folder goes as a whole, with any file that was cut short.
            "MAX_MEMORY_FILE_SIZE": _SPOOL_FROM_BYTES,
            "MAX_FIELD_SIZE": TEXT_BYTES,
        }
        boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary") or None
        parser = FormParser("multipart/form-data", fields.append, keep, boundary=boundary, config=config)
        parts = cast(MultipartParser, parser.parser)
        # The callbacks hold the file that is being written, which would otherwise stay open.
        cleanup.callback(setattr, parts, "callbacks", {})
        async for chunk in _chunks(request):
            await in_thread(partial(parser.write, chunk))
            if len(fields) + len(files) > MOST_PARTS:
                raise _too_many_parts()
            if sum(len(field.value or b"") for field in fields) > TEXT_BYTES:
                raise too_large(TEXT_BYTES)
    except FormParserError as error:
        if str(error).startswith("Field exceeded"):
            raise too_large(TEXT_BYTES) from None
        raise Refusal(400, f"the form cannot be read: {str(error).lower()}") from None
    except OSError as error:
        raise Refusal(507, f"the server has no room for the upload: {error.strerror}") from None
    if parts.state != MultipartState.END:
        raise Refusal(400, "the form is cut short")
    form.fields |= {_decoded(field.field_name): _decoded(field.value) for field in fields}
    for file in files:
        if file.file_name or file.size:  # A browser sends an empty part when no file is chosen.
            upload = _Upload(_decoded(file.file_name) or "upload", file.file_object, form)
            form.files.append(cast(BinaryIO, upload))


def _decoded(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


def _too_many_parts() -> Refusal:
    return Refusal(413, f"the form has over {MOST_PARTS} files and fields; pack the files into one archive")
