"""What a tracker's free-text fields state. It comes before whatever the thread implies."""

import re
from collections.abc import Iterator

from ingest.facts.releases import product_versions
from ingest.facts.thread import Thread
from ingest.facts.workarounds import says_nothing
from ingest.fields import FieldKind, kind_of
from ingest.logs import find_signatures, mask
from ingest.model import Bug, Cause, Change, Field, Inference, Signature, Workaround
from ingest.references import change_url

_PART = re.compile(
    r"(?i)(?:^|(?<=[.\n*] )|(?<=\n))[ \t*_]*(cause|consequence|fix|result|work-?around|feature|reason)"
    r"(?: \(if any\))?[*_]*(?::|[ \t]+[-–] |[ \t]*\r?\n)[*_]*"
)
_TOLD_CAUSE = re.compile(
    r"(?is)\A(?:previously|before this (?:update|release)|due to|because)\b.*?\.(?=\s|\Z)"
)
_TOLD_WORKAROUND = re.compile(r"(?is)\b(?:to work ?around|as a work-?around|the work-?around is)\b.*")
_CRASH_SIGNATURE = re.compile(r"(?s)\[@ ?(.+?) ?\](?=\s*(?:\[@|\Z))")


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
        thread = Thread(Bug(tracker=bug.tracker, product=bug.product, description=field.text))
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
        if (
            len(text.split()) > 1
            and not says_nothing(text)
            and not re.match(r"\W*what (?:action|happen|was)", text, re.I)
        ):
            yield name, text.strip()
