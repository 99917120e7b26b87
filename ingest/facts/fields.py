"""Facts and a bug's fields: what its free-text fields state, and the plain fields that its thread fills in.

What a field states comes before whatever the thread implies.
"""

import re
from collections.abc import Iterator

from ingest.facts.releases import product_versions
from ingest.facts.thread import ThreadText, denied
from ingest.facts.workarounds import says_nothing
from ingest.fields import FieldKind, kind_of
from ingest.logs import find_signatures, mask
from ingest.model import Attachment, Bug, Cause, Change, Field, Inference, Signature, Workaround
from ingest.references import change_url

_PART = re.compile(  # *Cause*:, or Workaround (if any):
    r"(?i)(?:^|(?<=[.\n*] )|(?<=\n))[ \t*_]*(cause|consequence|fix|result|work-?around|feature|reason)"
    r"(?: \(if any\))?[*_]*(?::|[ \t]+[-–] |[ \t]*\r?\n)[*_]*"
)
_TOLD_CAUSE = re.compile(
    r"(?is)\A(?:previously|before this (?:update|release)|due to|because)\b.*?\.(?=\s|\Z)"
)
_TOLD_WORKAROUND = re.compile(r"(?is)\b(?:to work ?around|as a work-?around|the work-?around is)\b.*")
_CRASH_SIGNATURE = re.compile(r"(?s)\[@ ?(.+?) ?\](?=\s*(?:\[@|\Z))")  # [@ a::b::Split]

_CREATED = re.compile(  # Created attachment 55 [details]
    r"created (?:an )?attachment (?:\(id=)?([0-9]{1,10})\)?(?: \[[\w ,]{1,20}\]){0,3}[ \t]*(\r?\n)?"
)
_END_OF_NAME = re.compile(
    r"[\r\n]|(?<=\S) (?=(?:Description of|We|I|The|This|Here|Uploading|Attach\w+|Please) |[$#>] )"
)
_LONGEST_NAME = 120

_MOVED = re.compile(  # moving this to the Installer component
    r"\b(?:re-?assigning|moving|moved|re-?assigned|sending|transferring)"
    r"(?: (?:this|it|the|bug|bz|over|back)){0,3}"
    r" to (?:the )?[\"']?(?P<name>[\w/-]+(?: [\w/-]+){0,3}?)[\"']? component\b"
)
_NO_NAME = re.compile(
    r"\b(?:right|correct|proper|appropriate|another|different|other|new|that|this|your|a)\b"
)
_PRODUCT = re.compile(r"openshift container platform(?= v?\d)")


def causes_in_fields(bug: Bug) -> list[Cause]:
    return [Cause(text, source=name) for name, text in _parts(bug, "cause", _TOLD_CAUSE)]


def workarounds_in_fields(bug: Bug) -> list[Workaround]:
    return [Workaround(text, source=name) for name, text in _parts(bug, "workaround", _TOLD_WORKAROUND)]


def changes_in_fields(bug: Bug) -> Iterator[Change]:
    """The field lists what was handed in, merged or not, so these have no role yet."""
    for field in _of_kind(bug, "pull request"):
        addresses = map(change_url, re.findall(r"https?://[^\s,;|\])>\"]+", field.text))
        yield from (Change(url, evidence=field.name, inferred=True) for url in addresses if url)


def versions_in_fields(bug: Bug) -> Iterator[Inference]:
    for field in () if bug.versions else _of_kind(bug, "environment"):
        thread = ThreadText(Bug(tracker=bug.tracker, product=bug.product, description=field.text))
        for version in product_versions(thread):
            yield Inference("versions", version, field.name)


def signatures_in_fields(bug: Bug) -> Iterator[Signature]:
    """A crash signature names the crashing function, and after "|" its callers."""
    for field in _of_kind(bug, "crash signature"):
        for text in _CRASH_SIGNATURE.findall(field.text) or field.text.splitlines():
            if text := " ".join(text.split())[:500]:
                yield Signature(mask(text), f"[@ {text}]", file=field.name)
    for field in _of_kind(bug, "environment"):  # People paste their logs there by mistake.
        yield from find_signatures(field.text)


def _of_kind(bug: Bug, kind: FieldKind) -> list[Field]:
    return [field for field in bug.fields if kind_of(field.name) == kind]


def _parts(bug: Bug, kind: FieldKind, told: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """A field of its own, a labelled part of a release note, or that part of one written out."""
    found = [(field.name, field.text) for field in _of_kind(bug, kind)]
    for field in _of_kind(bug, "note"):
        _, *labelled = _PART.split(field.text)
        parts = {
            label.lower().replace("-", ""): text
            for label, text in zip(labelled[::2], labelled[1::2], strict=True)
        }
        if kind in parts:
            found.append((field.name, parts[kind]))
        elif sentence := told.search(field.text):
            found.append((field.name, sentence[0]))
    for name, text in found:
        is_template = re.match(r"(?i)\W*what (?:action|happen|was)", text)
        if len(text.split()) > 1 and not (is_template or says_nothing(text)):
            yield name, text.strip()


def find_attachments(thread: ThreadText) -> list[Attachment]:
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


def find_product_and_component(thread: ThreadText) -> Iterator[Inference]:
    found = _PRODUCT.search(thread.lower, 0, min(300, thread.span(0)[1]))
    if found and thread.bug.product is None:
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
