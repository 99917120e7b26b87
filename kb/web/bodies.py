"""Reading requests. `guards` enforces the limits as the bytes arrive."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO, cast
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

_SPOOL_FROM_BYTES = 64 * 1024


@dataclass
class Form:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[BinaryIO] = field(default_factory=list)


def too_large(most: int) -> Refusal:
    advice = "`bugkb lookup --file` reads logs of any size"
    return Refusal(413, f"the request is over the limit of {most // MB} MB; {advice}")


def is_multipart(request: Request) -> bool:
    return bool(request.headers.get("content-type", "").lower().startswith("multipart/form-data"))


async def read_body(request: Request) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request)])


@asynccontextmanager
async def read_form(request: Request) -> AsyncIterator[Form]:
    """The arguments of the address and of the body. Uploaded files last as long as the block."""
    form = Form({name: request.args[name] for name in request.args})
    try:
        if request.method == "POST" and is_multipart(request):
            await _read_parts(request, form)
        elif request.method == "POST":
            body = (await read_body(request)).decode(errors="replace")
            if body.count("&") >= MOST_PARTS:
                raise _too_many_parts()
            form.fields.update(await in_thread(lambda: parse_qsl(body), slow=len(body) > MB))
        yield form
    finally:
        for file in form.files:
            file.close()


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    more = True
    while more:
        message = await request.receive()
        if message["type"] != "http.request":
            raise Refusal(400, "the request broke off")
        more = message.get("more_body", False)
        yield message.get("body", b"")


class _Upload(io.BufferedIOBase):
    """A spooled file under the name that its sender gave it, which is only ever a label."""

    def __init__(self, file: File) -> None:
        self.name = (file.file_name or b"upload").decode(errors="replace")
        self._file = file
        file.file_object.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        return self._file.file_object.read(size)

    def close(self) -> None:
        self._file.close()
        super().close()


async def _read_parts(request: Request, form: Form) -> None:
    parts = text_bytes = 0

    def take(part: Field | File) -> None:
        nonlocal parts, text_bytes
        parts += 1
        if isinstance(part, Field):
            text_bytes += len(part.value or b"")
            name = (part.field_name or b"").decode(errors="replace")
            form.fields[name] = (part.value or b"").decode(errors="replace")
        elif part.file_name or part.size:  # A browser sends an empty part when no file is chosen.
            form.files.append(cast(BinaryIO, _Upload(part)))
        if parts > MOST_PARTS:
            raise _too_many_parts()
        if text_bytes > TEXT_BYTES:
            raise too_large(TEXT_BYTES)

    boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary")
    config = {"MAX_FIELD_SIZE": TEXT_BYTES, "MAX_MEMORY_FILE_SIZE": _SPOOL_FROM_BYTES}
    try:
        reader = FormParser("multipart/form-data", take, take, boundary=boundary, config=config)
        async for chunk in _chunks(request):
            await in_thread(partial(reader.write, chunk))
    except FormParserError as error:
        if "maximum size" in str(error) and str(TEXT_BYTES) in str(error):
            raise too_large(TEXT_BYTES) from None
        raise Refusal(400, f"the form cannot be read: {error}") from None
    except OSError as error:
        raise Refusal(507, f"the server has no room for the upload: {error.strerror}") from None
    if cast(MultipartParser, reader.parser).state != MultipartState.END:
        raise Refusal(400, "the form is cut short")


def _too_many_parts() -> Refusal:
    return Refusal(413, f"the form has over {MOST_PARTS} files and fields; pack the files into one archive")
