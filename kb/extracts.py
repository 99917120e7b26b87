"""Reads an `Extract` into a request, in place of the files that it was cut from."""

from collections import defaultdict
from dataclasses import replace

from ingest.logs import find_signatures, merge_signatures
from ingest.model import Signature
from ingest.runs import Reported
from ingest.runs.incidents import declared
from kb.results import Environment, Extract, Snippet
from kb.search.read.logs import HELD_BYTES, Logs, cleaned
from kb.search.read.request import Request


def with_extract(request: Request, extract: Extract) -> Request:
    reported = Reported(environment=extract.environment, cluster=extract.cluster)
    by_file: dict[str, list[Snippet]] = defaultdict(list)
    logged: list[Signature] = []
    for given in extract.snippets:
        snippet = replace(given, text=cleaned(given.text), file=cleaned(given.file or "log"))
        if snippet.kind == "error":
            by_file[str(snippet.file)].append(snippet)
            logged += _errors_in(snippet)
        else:
            failure = declared(snippet.kind, snippet.name, snippet.text, snippet.file, snippet.line)
            reported.incidents.append(replace(failure, count=snippet.count, flaky=snippet.flaky))
    signatures = merge_signatures([*reported.signatures, *logged])
    logs = _joined(request.files, Logs(signatures=signatures, texts=_texts(by_file), reported=reported))
    product = request.hints.detected_product or extract.environment.product
    request = replace(request, hints=replace(request.hints, detected_product=product))
    return replace(request, signatures=merge_signatures([*request.signatures, *signatures]), files=logs)


def _joined(whole: Logs, cut: Logs) -> Logs:
    """Where whole files come with an extract, what they say of the environment counts."""
    says_environment = whole.reported.environment != Environment()
    reported = replace(
        whole.reported,
        incidents=[*whole.reported.incidents, *cut.reported.incidents],
        environment=(whole if says_environment else cut).reported.environment,
        cluster=whole.reported.cluster or cut.reported.cluster,
    )
    signatures = merge_signatures([*whole.signatures, *cut.signatures])
    return replace(whole, signatures=signatures, texts=[*whole.texts, *cut.texts], reported=reported)


def _errors_in(snippet: Snippet) -> list[Signature]:
    lines_before = (snippet.line or 1) - 1
    return [
        replace(
            found,
            file=snippet.file,
            line=lines_before + (found.line or 1),
            count=max(found.count, snippet.count),
        )
        for found in find_signatures(snippet.text)
    ]


def _texts(by_file: dict[str, list[Snippet]]) -> list[tuple[str | None, str]]:
    """Each log with its other lines empty, so that evidence keeps its line number."""
    texts: list[tuple[str | None, str]] = []
    room = HELD_BYTES
    for file, snippets in by_file.items():
        lines: list[str] = []
        for snippet in sorted(snippets, key=lambda snippet: snippet.line or 0):
            gap = (snippet.line or 1) - 1 - len(lines)
            if gap > room:  # A lookup compares no more than this line by line.
                break
            room -= max(gap, 0)
            lines += [""] * gap + snippet.text.split("\n")
        texts.append((file, "\n".join(lines)))
    return texts
