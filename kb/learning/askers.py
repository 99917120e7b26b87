"""What people ask, made from stored bugs: a report as it was filed, a failure met again, a few words."""

import re
from collections.abc import Iterator
from random import Random

from ingest.logs import find_signatures, split_prose
from ingest.logs.vocabulary import FRAME_SEPARATOR, NO_HEADER
from ingest.model import Bug
from kb.search.read.query import Hints, Kind
from kb.search.read.request import Request, read_request

_LINES_BELOW_THE_ERROR = (0, 4, 8, 8, 12, 40)
_NUMBER_THAT_VARIES = re.compile(r"(?<=\w:)\d+|(?<=line )\d+|\d{5,}")  # Store.java:77, line 12, 1712048401
_WORD = re.compile(r"[a-z]{3,}")
_MOST_WORDS_CHANGED = 15
_PLACEHOLDER = re.compile(r"<\w+>")
_SHORTEST_REMARK = 40


def ways_to_ask(report: Request, hints: Hints) -> Iterator[tuple[Kind, Request]]:
    """The whole report, and each part of it that someone might give alone, with these hints."""
    if report.title:
        yield "title", read_request("", report.title, hints)
    if not report.text.strip():
        return
    if report.title:
        yield "report", report
    yield "text", read_request(report.text, "", hints)
    machine_lines = split_prose(report.text)[1].split("\n")
    output = [line for line in machine_lines if not line.rstrip().endswith((";", "{", "}"))]
    samples = [signature.sample for signature in report.signatures[:2]]
    for log in dict.fromkeys(("\n".join(output), "\n".join(samples))):
        if log.count("\n") > 1:
            yield "log", read_request(log, "", hints)
    for signature in report.signatures[:2]:
        if not signature.text.startswith(NO_HEADER):
            yield "error", read_request(signature.sample.partition("\n")[0], "", hints)


def met_again(report: Request, routine_lines: list[str], dice: Random) -> Request:
    """One of the report's errors with some of its frames, as another person's run would print it."""
    errors = report.signatures
    error = errors[0] if dice.random() < 0.8 else dice.choice(errors[:4])
    start = (error.line or 1) - 1
    first, *below = report.text.split("\n")[start : start + 1 + dice.choice(_LINES_BELOW_THE_ERROR)]
    machine_lines = set(split_prose(report.text)[1].split("\n"))
    frames = [line for line in below if line in machine_lines]
    text = _NUMBER_THAT_VARIES.sub(
        lambda found: _like(found[0], "123456789", dice), "\n".join([first, *frames])
    )
    if dice.random() < 0.75:
        text = _on_another_machine(text, dice)
        if dice.random() < 0.6:
            above = dice.sample(routine_lines, min(len(routine_lines), dice.randint(1, 6)))
            text = "\n".join([*above, text])
    product, version = report.hints.product, report.hints.version
    hints = dice.choice((report.hints, Hints(product, None, version), Hints(product), Hints()))
    return read_request(text, "", hints)


def routine_lines_of(report: Request) -> list[str]:
    """Lines of its log that show no error."""
    machine_lines = split_prose(report.text)[1].split("\n")
    timed = [line for line in machine_lines if re.search(r"\d\d:\d\d", line) and len(line) < 250]
    return [line for line in timed[:10] if not find_signatures(line)][:2]


def _on_another_machine(text: str, dice: Random) -> str:
    """With other hosts, folders and threads: any word of the first line that no signature keeps."""
    signatures = find_signatures(text)
    errors = [signature.text for signature in signatures]
    kept = " ".join(errors + [frame for signature in signatures for frame in signature.frames])
    words = list(dict.fromkeys(_WORD.findall(text.partition("\n")[0])))
    for word in words[:_MOST_WORDS_CHANGED]:
        if word not in kept and dice.random() < 0.6:
            changed = text.replace(word, _like(word, "bcdfghklmnprst", dice), 1)
            if [signature.text for signature in find_signatures(changed)] == errors:
                text = changed
    return text


def _like(text: str, alphabet: str, dice: Random) -> str:
    return "".join(dice.choices(alphabet, k=len(text)))


def typed_from_memory(bug: Bug, dice: Random) -> Request:
    """A few words of the bug's error, its title or a comment, sometimes with a gap or only the longest."""
    sources = [bug.title or bug.description or ""]
    sources += [signature.text.partition(FRAME_SEPARATOR)[0] for signature in bug.signatures[:2]]
    remarks = (line for comment in bug.comments[:3] for line in comment.text.split("\n"))
    sources += [line for line in remarks if len(line) > _SHORTEST_REMARK][:1]
    words = _PLACEHOLDER.sub(" ", dice.choice(sources)).split()
    count = dice.randint(2, 8)
    start = dice.randrange(max(len(words) - count + 1, 1))
    words = words[start : start + count]
    if len(words) > 3 and dice.random() < 0.3:
        del words[dice.randrange(len(words))]
    if len(words) > 3 and dice.random() < 0.15:
        words = [max(words, key=len)]
    return read_request(" ".join(words), "", Hints())
