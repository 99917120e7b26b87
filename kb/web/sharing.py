"""The address at which someone else gets the same answer. The server stores nothing for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, Self
from urllib.parse import urlencode

from kb import Answer, Draft, KnowledgeBase, Progress
from kb.render import excerpt
from kb.render.failures import shown_failures
from kb.render.packed_upload import Unpacked, pack
from kb.web.bodies import MB, Submission

LONGEST_QUERY = 4000
"""Of the address, in bytes. Proxies and chat programs pass this much whole."""

_LINES = ("title", "product", "component", "version")
_LONGEST_LINE = 250
_REACHES = (400, 200, 120, 80, 50, 30, 20, 10, 5, 2, 0)
_MOST_NAMES = 3


@dataclass(frozen=True)
class Asked:
    title: str = ""
    text: str = ""
    product: str = ""
    component: str = ""
    version: str = ""
    errors: str = ""
    """Those of an earlier upload, packed."""
    is_squeezed: bool = False
    """Whether the address holds the text compressed, as `extract`."""

    @classmethod
    def of(cls, fields: Mapping[str, str]) -> Self:
        given = {name: fields.get(name, "") for name in (*_LINES, "text", "errors")}
        if extract := fields.get("extract"):
            given["text"] = excerpt.unsqueezed(extract)
        return cls(**given, is_squeezed=bool(extract))

    @property
    def fields(self) -> dict[str, str]:
        """The arguments of its address."""
        text = {"extract": excerpt.squeezed(self.text)} if self.is_squeezed else {"text": self.text}
        return {name: getattr(self, name) for name in _LINES} | text | {"errors": self.errors}

    @property
    def is_empty(self) -> bool:
        return not (self.title.strip() or self.text.strip() or self.errors)

    @property
    def is_short(self) -> bool:
        may_fit = self.is_squeezed or len(self.text) <= LONGEST_QUERY
        return may_fit and len(urlencode(self.fields, errors="replace")) <= LONGEST_QUERY

    def redacted(self) -> Self:
        return replace(self, **{name: excerpt.redacted(getattr(self, name)) for name in (*_LINES, "text")})  # type: ignore[arg-type]

    def answer(
        self, base: KnowledgeBase, files: Sequence[BinaryIO] = (), progress: Progress | None = None
    ) -> Answer:
        kept = Unpacked(self.errors) if self.errors else None
        found = base.lookup(*self._arguments(kept, files), progress=progress)
        return kept.in_place(found) if kept else found

    def draft(self, base: KnowledgeBase, files: Sequence[BinaryIO], progress: Progress) -> Draft:
        kept = Unpacked(self.errors) if self.errors else None
        return base.draft(*self._arguments(kept, files), progress=progress)

    def _arguments(
        self, kept: Unpacked | None, files: Sequence[BinaryIO]
    ) -> tuple[str, str, Sequence[BinaryIO], str, str, str | None]:
        version = self.version or (kept.environment.version if kept else None)
        return self.text, self.title, kept.files() if kept else files, self.product, self.component, version


@dataclass(frozen=True)
class Link:
    asked: Asked
    is_whole: bool
    """Whether it holds all that was asked, rather than an extract."""
    is_faithful: bool
    """Whether it gives the same verdict and the same bug."""
    has_all_failures: bool = True


def link_for(base: KnowledgeBase, asked: Asked, form: Submission, answer: Answer) -> Link:
    """`asked` is redacted already."""
    if asked.is_short and not form.files:
        return Link(asked, is_whole=True, is_faithful=True)
    links = []
    for shorter in _shortenings(asked, form, answer):
        again = None if shorter.is_empty else shorter.answer(base, progress=form.check_wanted)
        is_faithful = again is not None and _gist(again) == _gist(answer)
        has_all = again is not None and _failures(again) == _failures(answer)
        if is_faithful and has_all:
            return Link(shorter, False, True)
        links.append(Link(shorter, False, is_faithful, has_all))
    return next((link for link in links if link.is_faithful), links[-1])


def _shortenings(asked: Asked, form: Submission, answer: Answer) -> Iterator[Asked]:
    """The errors alone; then with as many of the lines around them as fit."""
    frame = replace(asked, **{name: getattr(asked, name)[:_LONGEST_LINE] for name in _LINES})
    names = [file.name for file in form.files] or (Unpacked(asked.errors).names if asked.errors else [])
    if not names and any(failure.kind != "error" for failure in answer.failures):
        names, asked = ["the pasted report"], replace(asked, text="")
    names = [name[-_LONGEST_LINE:] for name in names[:_MOST_NAMES]] + ["others"] * (len(names) > _MOST_NAMES)
    has_note = len(asked.text) <= LONGEST_QUERY // 4  # A few words beside an upload stay as they are.

    def holding(kept: Sequence[excerpt.Record], is_squeezed: bool = False) -> Asked:
        text = asked.text if has_note else excerpt.as_text([r for r in kept if r.file is None])
        errors = pack(names, [r for r in kept if r.file is not None], answer) if names else ""
        return replace(frame, text=text, errors=errors, is_squeezed=is_squeezed and not has_note)

    records = excerpt.most_that_fit(excerpt.records_of(answer), lambda kept: holding(kept).is_short)
    yield holding(records)
    texts = excerpt.texts_of(form.again(), form.check_wanted) if 0 < form.file_bytes <= MB else []
    if texts := texts + [(None, asked.text)] * (not has_note):
        wider = (holding(excerpt.surroundings(texts, records, reach), is_squeezed=True) for reach in _REACHES)
        opening = replace(holding(records), text=asked.text[: LONGEST_QUERY // 12])  # Of one endless line.
        yield next(
            (shorter for shorter in wider if shorter.is_short), holding(records) if records else opening
        )


def _gist(answer: Answer) -> tuple[str, list[str]]:
    return answer.verdict, [match.master for match in answer.matches[:1] if answer.verdict != "new"]


def _failures(answer: Answer) -> set[tuple[str, str, str | None]]:
    return {(failure.error, failure.verdict, failure.known_bug) for failure in shown_failures(answer)}
