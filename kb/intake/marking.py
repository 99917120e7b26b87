"""Making and undoing corrections, and bringing the bugs that they touch into line."""

from dataclasses import replace
from typing import get_args

from ingest.errors import InputError
from ingest.keys import make_key, split_key
from ingest.logs import find_signatures, mask
from ingest.logs.vocabulary import exception_in
from ingest.model import Bug
from ingest.redact import redact
from ingest.references import SHORT_PULL_REQUEST, change_id, pull_request_address, spelled_change
from ingest.runs.incidents import NAME_CHARS
from kb.errors import ConflictError, UnknownBugError
from kb.index.writer import IndexWriter
from kb.intake import commit
from kb.intake.admission import tracker_name
from kb.intake.prepare import Job
from kb.store import changes, copies, correction_history, corrections, identity, privacy, reading
from kb.store.correction_history import are_rivals, contradictions, with_notes
from kb.store.corrections import OF_PAIRS, Correction, CorrectionKind, Corrections, holds, is_change, quotes
from kb.store.database import Connection, note_deleted_text

_LONGEST_TEXT = 10_000
_LONGEST_NAME = 200
_EDITABLE = ("fix", "cause", "workaround")
_ARGUMENTS = {
    "duplicate": "a bug and the bug that it duplicates",
    "not-duplicate": "two bugs",
    "skip": "two bugs",
    "fix": "a bug and the address of a change",
    "not-fix": "a bug and the address of a change",
    "cause": "a bug and, in quotes, what explains it or the address of the change that brought it in",
    "not-cause": "a bug and some words of the wrong cause, or the address of a change",
    "workaround": "a bug and, in quotes, what to do",
    "not-workaround": "a bug and some words of the wrong workaround",
    "noise": "one log line",
    "means": "a bug and one log line",
    "test": "a bug and a test's name",
    "same-tracker": "the tracker's old name and the name that stays",
}


def line_signature(line: str) -> str:
    found = find_signatures(line)
    if len(found) > 1:
        raise InputError(f"that text holds {len(found)} errors; mark one at a time")
    if not (text := found[0].text if found else mask(line.strip())):
        raise InputError("the log line is empty")
    return text


def _error_signature(line: str) -> str:
    """A lookup compares marks with its errors, so a line that is none would match nothing."""
    signature = line_signature(line)
    is_one_name = len(line.split()) == 1 and not exception_in(line)
    if is_one_name or not find_signatures(line):
        raise InputError(
            "that line is no error, so the mark would match nothing. For a test, use `mark test REF NAME`;"
            ' for a failure\'s message that has no error word, put "error: " before it'
        )
    return signature


def _test_name(text: str) -> str:
    if "\n" in text or not any(map(str.isalnum, text)):
        raise InputError("that is no test's name; give one as a lookup lists it among the failures")
    if len(text) > NAME_CHARS:
        raise InputError(f"a test is known by the first {NAME_CHARS} characters of its name; give no more")
    return " ".join(text.split())


def mark(
    connection: Connection, kind: str, arguments: tuple[str, ...], by: str | None, seen: int | None
) -> Correction:
    """A new correction supersedes its rivals. `seen` is the latest one that its author knew of."""
    if kind not in _ARGUMENTS:
        raise InputError(f"{kind!r} is no correction; use one of {', '.join(_ARGUMENTS)}")
    if len(arguments) != (1 if kind == "noise" else 2):
        raise InputError(f"{kind} takes {_ARGUMENTS[kind]}")
    known: CorrectionKind = next(name for name in get_args(CorrectionKind) if name == kind)
    current = Corrections(connection)
    by = _fit_to_store(by or "", _LONGEST_NAME) or None
    if kind == "same-tracker":
        return _merge_trackers(
            connection, current, tracker_name(arguments[0]), tracker_name(arguments[1]), by
        )
    subject = None if kind == "noise" else _subject(connection, kind, arguments[0], current)
    longest = None if kind in ("noise", "means") else _LONGEST_TEXT
    value = _fit_to_store(arguments[-1], longest)
    signature = None
    if subject is None or kind == "means":
        signature = _error_signature(value)
    elif kind == "test":
        value = _test_name(value)
    elif kind in OF_PAIRS:
        value = _other_bug(connection, value, subject, current)
    elif kind.endswith("fix") or (kind.endswith("cause") and _names_a_change(value)):
        value = _change_url(connection, value, subject)
    else:
        value = _passage(connection, kind, value, subject, current)
    for old in current.of_kind(kind):
        if (old.subject, old.signature or old.value) == (subject, signature or value):
            return _with_notes(connection, old)
    made = corrections.insert(connection, known, subject, value, signature, by)
    rivals = _rivals(connection, made)
    correction_history.retire(connection, rivals, "superseded", made.id)
    _rework(connection, current, [*rivals, made])
    if seen is not None:
        _refuse_if_overtaken(connection, made, rivals, seen)
    return _with_notes(connection, made)


def edit(
    connection: Connection, kind: str, ref: str, old: str, new: str, by: str | None, seen: int | None
) -> list[Correction]:
    """The new mark supersedes a person's words. What was extracted is withdrawn by a second mark."""
    if kind not in _EDITABLE:
        raise InputError(f"{kind!r} cannot be edited; use one of {', '.join(_EDITABLE)}")
    current = Corrections(connection)
    subject = _subject(connection, kind, ref, current)
    bug = _held(connection, subject)
    if kind == "fix" or _names_a_change(old):
        old = _change_url(connection, old, subject)
    shown = [change.url for change in bug.changes if change.role == kind or change.proposed]
    shown += [passage.text for passage in (*bug.causes, *bug.workarounds)]
    if not any(quotes(old, text) for text in shown):
        raise ConflictError(f"{subject} does not have that {kind}; someone may have changed it meanwhile")
    earlier = [c for c in current.of_bug(subject) if c.kind == kind and quotes(c.value, old)]
    withdrawals = [] if earlier else [mark(connection, f"not-{kind}", (subject, old), by, seen)]
    made = mark(connection, kind, (subject, new), by, seen)
    if replaced := [c for c in earlier if c.id != made.id]:
        correction_history.retire(connection, replaced, "superseded", made.id)
        _rework(connection, current, replaced)
    return [*withdrawals, _with_notes(connection, made)]


def undo(connection: Connection, correction_id: int) -> Correction:
    """The corrections that it superseded are in force again."""
    current = Corrections(connection)
    undone = next((c for c in current.all if c.id == correction_id), None)
    if undone is None:
        raise _not_in_force(connection, correction_id)
    correction_history.retire(connection, [undone], "undone")
    if undone.kind == "same-tracker":
        _part_trackers(connection, current.tracker(undone.value))
        return undone
    superseded = [c for c in correction_history.past(connection) if c.superseded_by == undone.id]
    restored = [old for old in superseded if _restore(connection, old)]
    _rework(connection, current, [undone, *restored])
    follow_bugs(connection, may_hide=bool(restored))
    shown = Corrections(connection).all
    notes = [f"That restores {c.citation}" for c in shown if c.id in {old.id for old in restored}]
    return replace(undone, notes=notes)


def follow_bugs(connection: Connection, *, may_hide: bool) -> None:
    """Hide the marks of bugs that are withheld, and bring back those of bugs that have returned."""
    if not (may_hide or correction_history.has_hidden(connection)):
        return
    current = Corrections(connection)
    shown = [c for c in current.all if c.kind != "forget"]
    hidden = [c for c in correction_history.past(connection) if c.state == "hidden"]
    absent = privacy.absent_bugs(connection, {key for c in (*shown, *hidden) for key in current.bugs_of(c)})
    leaving = [c for c in shown if current.bugs_of(c) & absent]
    correction_history.retire(connection, leaving, "hidden")
    returning = [c for c in hidden if not current.bugs_of(c) & absent and _restore(connection, c)]
    if leaving or returning:
        _rework(connection, current, [*leaving, *returning])


def forget(connection: Connection, ref: str | int) -> Correction:
    current = Corrections(connection)
    every_mark = [*current.all, *correction_history.past(connection)]
    found = identity.find(connection, ref, current)
    if found is None:
        # Asked again, perhaps after an interruption: the caller still has the file's pages to clear.
        for old in current.of_kind("forget"):
            if _names(ref, current.key(old.subject or ""), current):
                return old
        # A bug that has become private is gone already, but its hidden marks are not.
        marked = privacy.absent_bugs(connection, {key for c in every_mark for key in current.bugs_of(c)})
        fitting = [key for key in marked if _names(ref, key, current)]
        if len(fitting) != 1:
            raise UnknownBugError(ref)
    key = found[1] if found else fitting[0]
    dropped = [c for c in every_mark if key in current.bugs_of(c)]
    commit.remove(connection, [found[0]] if found else [])
    current = Corrections(connection)
    corrections.delete(connection, dropped)
    _rework(connection, current, dropped)
    IndexWriter(connection).drop_unused_terms()
    note_deleted_text(connection)
    return corrections.insert(connection, "forget", key, key)


def _names(ref: str | int, key: str, current: Corrections) -> bool:
    return key == identity.as_key(str(ref), current) or split_key(key)[1] == str(ref)


def _rivals(connection: Connection, correction: Correction) -> list[Correction]:
    """The other corrections in force that answer the same question as this one."""
    current = Corrections(connection)
    return [c for c in current.all if c.id != correction.id and are_rivals(correction, c, current)]


def _restore(connection: Connection, correction: Correction) -> bool:
    """False if a rival has been made meanwhile, which then supersedes it."""
    correction_history.restore(connection, correction)
    rivals = _rivals(connection, correction)
    if rivals:
        correction_history.retire(connection, [correction], "superseded", rivals[-1].id)
    return not rivals


def _with_notes(connection: Connection, correction: Correction) -> Correction:
    return next(c for c in with_notes(connection) if c.id == correction.id)


def _refuse_if_overtaken(
    connection: Connection, made: Correction, rivals: list[Correction], seen: int
) -> None:
    """The error rolls the new mark back."""
    pairs = contradictions(connection, Corrections(connection))
    opposed = [c for pair in pairs if made in pair for c in pair if c != made]
    if unseen := [c.citation for c in (*rivals, *opposed) if c.id > seen]:
        raise ConflictError(f"this has been decided since you looked, in {'; and in '.join(unseen)}")


def _not_in_force(connection: Connection, correction_id: int) -> InputError:
    marks = {c.id: c for c in with_notes(connection, history=True)}
    if correction_id not in marks:
        return InputError(f"there is no correction {correction_id}")
    if later := marks.get(marks[correction_id].superseded_by or 0):
        return ConflictError(f"correction {correction_id} has been superseded by {later.citation}")
    return ConflictError(f"correction {correction_id} has been {marks[correction_id].state} already")


def _fit_to_store(text: str, longest: int | None) -> str:
    if longest and len(text) > longest:
        raise InputError(f"{text[:20]!r}… is over the limit of {longest:,} characters")
    return redact(text.strip().encode(errors="replace").decode())[0]


def _subject(connection: Connection, kind: str, ref: str, current: Corrections) -> str:
    """A bug that is held or, to withdraw a fix, a stub that a clone's history gave one."""
    if found := identity.find(connection, ref, current):
        return found[1]
    stubs = [identity.as_key(ref, current) or "", *dict(changes.stubs_named(connection, ref))]
    if kind == "not-fix" and len(fixed := changes.of_stubs(connection, stubs)) == 1:
        return next(iter(fixed))
    raise UnknownBugError(ref)


def _held(connection: Connection, key: str) -> Bug:
    found = identity.reach(connection, *split_key(key))
    return reading.load(connection, [found[0]], comments=False)[found[0]] if found else Bug()


def _passage(connection: Connection, kind: str, text: str, subject: str, current: Corrections) -> str:
    """The text as typed; for a withdrawal, the whole passage that holds it."""
    name = kind.removeprefix("not-")
    if not text:
        raise InputError(f"the {name} is empty")
    if name == kind:
        return text
    shown = [passage.text for passage in getattr(_held(connection, subject), f"{name}s")]
    withdrawn = [c.value for c in current.of_bug(subject) if c.kind == kind]
    fitting = [passage for passage in shown if holds(passage, text)]
    fitting = [p for p in fitting if holds(text, p)] or fitting or [p for p in withdrawn if holds(p, text)]
    if len(fitting) != 1:
        problem = (
            "several hold those words; give more of the one you mean" if fitting else "none holds those words"
        )
        raise InputError(f"of the {len(shown)} {name}s of {subject}, {problem} (`bugkb show` lists them)")
    return str(fitting[0])


def _other_bug(connection: Connection, ref: str, subject: str, current: Corrections) -> str:
    """A bug that is held, or a stub that a link names."""
    found = identity.find(connection, ref, current)
    key = found[1] if found else identity.as_key(ref, current) or make_key(split_key(subject)[0], ref)
    if not found and not identity.is_linked(connection, key):
        raise UnknownBugError(ref)
    if key == subject:
        raise InputError(f"both references name {key}")
    return key


def _names_a_change(text: str) -> bool:
    return is_change(text) or bool(spelled_change(text) or SHORT_PULL_REQUEST.fullmatch(text))


def _change_url(connection: Connection, url: str, subject: str) -> str:
    """The change's address as the bug already spells it. People copy it from any tab of its page."""
    bug = _held(connection, subject)
    usual = spelled_change(url) or url
    if short := SHORT_PULL_REQUEST.fullmatch(url):
        known = [*(change.url for change in bug.changes), bug.url or ""]
        known += changes.of_owner(connection, short["owner"])
        usual = pull_request_address(short, known)
    for change in bug.changes:
        if change_id(usual) in change.ids:
            return change.url
    if not is_change(usual):
        raise InputError(
            f"{url!r} is not the web address of a pull request or commit, owner/repo#12, a hash or a revision"
        )
    return usual


def _rework(connection: Connection, before: Corrections, touched: list[Correction]) -> None:
    current = Corrections(connection)
    keys = current.differ_for(before).union(*map(current.bugs_of, touched))
    commit.work_here(connection, [Job(key, []) for key in sorted(keys)])


def _merge_trackers(
    connection: Connection, current: Corrections, old: str, new: str, by: str | None
) -> Correction:
    if current.tracker(old) == current.tracker(new):
        raise InputError(f"{old} and {new} are one tracker already")
    old = current.tracker(old)
    new = current.tracker(new)
    made = corrections.insert(connection, "same-tracker", old, new, by=by)
    for bug_id in identity.on_tracker(connection, old):
        _move(connection, bug_id, {new})
    _relink(connection)
    return made


def _part_trackers(connection: Connection, merged: str) -> None:
    """Each bug returns to the trackers that it was read from; one read from both is then on both."""
    current = Corrections(connection)
    for bug_id in identity.on_tracker(connection, merged):
        if (homes := {current.tracker(name) for *_, name in copies.merged(connection, [bug_id])}) - {merged}:
            _move(connection, bug_id, homes)
    _relink(connection)


def _move(connection: Connection, bug_id: int, trackers: set[str]) -> None:
    current = Corrections(connection)
    bug = reading.load_stated(connection, [bug_id])[bug_id]
    read = [copy[1:] for copy in copies.merged(connection, [bug_id])]
    commit.remove(connection, [bug_id])
    if current.tracker(bug.tracker) not in trackers:  # Corrections made during a merge go with the bug.
        corrections.rekey(connection, bug.key, replace(bug, tracker=min(trackers)).key)
    for tracker in sorted(trackers):
        moved = replace(bug, tracker=tracker)
        privacy.rekey_withheld(connection, bug.key, moved.key)
        own = [copy for copy in read if current.tracker(copy[1]) == tracker]
        commit.work_here(connection, [Job(moved.key, [moved], read_tracker=own[0][1] if own else tracker)])
        for moved_id, _ in copies.revisions(connection, [moved.key]).values():
            copies.add(connection, [(moved_id, *copy) for copy in own])


def _relink(connection: Connection) -> None:
    commit.relate(connection, identity.linking(connection), (), Corrections(connection))
