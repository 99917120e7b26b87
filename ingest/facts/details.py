"""Attachments, the product and the component, where the thread names them."""

import re
from collections.abc import Iterator

from ingest.facts.thread import Thread
from ingest.facts.wording import denied
from ingest.model import Attachment, Inference

_CREATED = re.compile(
    r"created (?:an )?attachment (?:\(id=)?([0-9]{1,10})\)?(?: \[[\w ,]{1,20}\]){0,3}[ \t]*(\r?\n)?"
)
_END_OF_NAME = re.compile(
    r"[\r\n]|(?<=\S) (?=(?:Description of|We|I|The|This|Here|Uploading|Attach\w+|Please) |[$#>] )"
)
_LONGEST_NAME = 120

_MOVED = re.compile(
    r"\b(?:re-?assigning|moving|moved|re-?assigned|sending|transferring)"
    r"(?: (?:this|it|the|bug|bz|over|back)){0,3}"
    r" to (?:the )?[\"']?(?P<name>[\w/-]+(?: [\w/-]+){0,3}?)[\"']? component\b"
)
_NO_NAME = re.compile(
    r"\b(?:right|correct|proper|appropriate|another|different|other|new|that|this|your|a)\b"
)
_PRODUCT = re.compile(r"openshift container platform(?= v?\d)")


def find_attachments(thread: Thread) -> list[Attachment]:
    stated = thread.bug.attachments
    ids = {attachment.id for attachment in stated}
    unnumbered = tuple(attachment.name for attachment in stated if attachment.id is None)
    attachments = []
    for found in thread.matches(_CREATED, "created a"):
        if found[1] in ids or not (sentence := thread.sentence(*found.span(1))).own:
            continue
        rest = thread.text[found.end() : min(found.end() + _LONGEST_NAME, thread.span(sentence.place)[1])]
        if not rest.startswith(unnumbered):
            ids.add(found[1])
            name = rest.partition("\n")[0] if found[2] else _END_OF_NAME.split(rest, maxsplit=1)[0]
            attachments.append(Attachment(name.strip() or f"attachment {found[1]}", found[1], inferred=True))
    return attachments


def find_product_and_component(thread: Thread) -> Iterator[Inference]:
    if thread.bug.product is None and (
        found := _PRODUCT.search(thread.lower, 0, min(300, thread.span(0)[1]))
    ):
        yield thread.sentence(*found.span()).infer("product", "OpenShift Container Platform")
    if thread.bug.components:
        return
    moves = thread.matches(_MOVED, "reassign", "re-assign", "moving", "moved", "sending", "transferring")
    for found in reversed(list(moves)):
        sentence = thread.sentence(*found.span())
        unsure = sentence.copied or sentence.unsure or denied(sentence.before)
        if not unsure and not _NO_NAME.search(found["name"]):
            yield sentence.infer("components", thread.text[found.start("name") : found.end("name")])
            return
