"""The queries that a request holds: all of it and, if it is long, its best passages."""

from dataclasses import replace

from kb.index.view import View
from kb.search.read.lines import distinct_lines
from kb.search.read.query import Query, whole_query
from kb.search.read.request import Request
from kb.search.retrieve.passages import passages

_LONG_LOG, _LONG_REPORT = 60, 400
"""Lines from which a text is also looked up by passages."""


def queries_of(view: View, request: Request) -> list[Query]:
    texts = [(None, request.text), *request.files.texts]
    text = "\n".join(text for _, text in texts if text)
    streamed = {s.file for s in request.signatures} - {name for name, _ in texts}
    is_long = bool(streamed) or text.count("\n") > (_LONG_REPORT if request.title else _LONG_LOG)
    signatures = request.signatures
    if is_long:
        text, signatures = request.text, [s for s in signatures if s.file is None]
    whole = whole_query(request.title, text, signatures, request.hints)
    lines = distinct_lines(texts) if is_long or whole.kind != "report" else []
    queries = []
    if (whole.title or whole.text.strip()) and not (whole.kind == "log" and len(lines) > _LONG_REPORT):
        queries.append(replace(whole, lines=lines))
    if whole.kind == "report" and len(signatures) == 1 and "\n" not in text.strip():
        # A title does not make a pasted error say less.
        queries.append(whole_query("", text, signatures, request.hints))
    for passage in passages(view, lines, request.signatures) if is_long else ():
        places = {(line.file, line.number) for line in passage.lines}
        within = [s for s in request.signatures if (s.file, s.line) in places]
        text = "\n".join(line.text for line in passage.lines)
        query = Query("log", "", text, within, request.hints)
        if len(passage.lines) == 1 and within:
            query = whole_query("", text, within, request.hints)
        queries.append(replace(query, lines=passage.lines, weight=passage.weight))
    return queries
