"""Takes from a request what people have marked as noise, and what a healthy run shows too."""

from collections.abc import Sequence
from dataclasses import replace

from ingest.logs import find_signatures
from ingest.model import Signature
from kb.search.read.lines import distinct_lines, shape
from kb.search.read.request import Request, identity
from kb.store.corrections import Corrections


def without_noise(request: Request, corrections: Corrections) -> Request:
    """Lines are blanked, so that the others keep their numbers."""
    healthy = request.baseline
    noise = {identity(text) for text in (*corrections.noise, *(s.text for s in healthy.signatures)) if text}
    dropped = [s for s in request.signatures if noise and identity(s.text) in noise]
    if not dropped and not healthy.texts:
        return request
    samples: list[tuple[str | None, str]] = [(None, s.sample) for s in dropped]
    usual = {shape(line.message) for line in distinct_lines([*healthy.texts, *samples])}
    kept = [s for s in request.signatures if identity(s.text) not in noise]
    needed = {shape(line.message) for line in distinct_lines((None, s.sample) for s in kept)}

    def is_noise(line: str) -> bool:
        shapes = {shape(found.message) for found in distinct_lines([(None, line)])}
        return not shapes & needed and bool(shapes & usual or _only(find_signatures(line), noise))

    def blanked(text: str) -> str:
        return "\n".join("" if is_noise(line) else line for line in text.split("\n"))

    files = replace(request.files, texts=[(name, blanked(text)) for name, text in request.files.texts])
    return replace(request, text=blanked(request.text), signatures=kept, files=files)


def _only(signatures: Sequence[Signature], noise: set[str]) -> bool:
    return bool(signatures) and all(identity(signature.text) in noise for signature in signatures)
