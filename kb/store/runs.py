"""Recorded runs and their failures."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from sqlite3 import Connection

from ingest.model import Signature, iso_time
from ingest.runs import FailureKind, Incident
from ingest.runs.identity import failure_id
from kb.results import Failure, History, RecordedRun, Verdict
from kb.store import failure_lines, kept_verdicts
from kb.store.sql import IN_LIST, as_list, column

RECENT_RUNS = 200

_LATEST_FIRST = "ORDER BY recorded DESC, id DESC"
_KEPT_SIGNATURES = 10
_KEPT_NAMES = 50
_RUN = "name, url, recorded, version, platform, job, product"
_INCIDENT = "kind, name, text, signatures, file, line, count, flaky, other_names"


def record(connection: Connection, run: RecordedRun, failures: Sequence[Failure]) -> bool:
    """Stores the run. True if it has taken the place of one with its name."""
    replaced = connection.execute("DELETE FROM runs WHERE name = ?", (run.name,)).rowcount
    run_id = connection.execute(
        f"INSERT INTO runs ({_RUN}) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (run.name, run.url, iso_time(run.recorded), run.version, run.platform, run.job, run.product),
    ).lastrowid
    connection.executemany(
        f"INSERT INTO run_failures VALUES ({', '.join('?' * 15)})",
        [
            (
                *(run_id, position, f.kind, f.name, f.error, f.file, f.line, f.count, f.flaky),
                *(f.verdict, f.known_bug, seen.fingerprint, seen.text, _as_json(seen.signatures)),
                "\n".join(list(dict.fromkeys(seen.other_names))[:_KEPT_NAMES]) or None,
            )
            for position, f in enumerate(failures)
            if (seen := f.incident)
        ],
    )
    return bool(replaced)


def _as_json(signatures: Sequence[Signature]) -> str:
    return json.dumps([[s.text, s.sample, s.kind, s.frames] for s in signatures[:_KEPT_SIGNATURES]])


def with_history(connection: Connection, failures: Sequence[Failure]) -> list[Failure]:
    """A recorded failure is the same if it has the same fingerprint, or was known as the same bug."""

    @cache
    def recent(jobs: frozenset[str]) -> set[int]:
        """The latest runs of these jobs or, for a failure that has none yet, of any."""
        query = f"SELECT id FROM runs WHERE ? OR coalesce(job, '') {IN_LIST} {_LATEST_FIRST} LIMIT ?"
        return set(column(connection, query, not jobs, as_list(jobs), RECENT_RUNS))

    if not recent(frozenset()):
        return list(failures)
    found = []
    for failure in failures:
        rows = connection.execute(
            "SELECT id, recorded, version, coalesce(job, '') FROM runs WHERE id IN (SELECT run_id FROM"
            " run_failures WHERE fingerprint = ? UNION SELECT run_id FROM run_failures WHERE bug = ?)"
            f" {_LATEST_FIRST}",
            (failure.incident and failure.incident.fingerprint, failure.known_bug),
        ).fetchall()
        counted = recent(frozenset(job for *_, job in rows))
        history = History(sum(run_id in counted for run_id, *_ in rows), len(counted))
        if rows:
            first = datetime.fromisoformat(rows[-1][1])
            last = datetime.fromisoformat(rows[0][1])
            history = replace(history, first=first, last=last, last_version=rows[0][2])
        found.append(replace(failure, history=history))
    return found


def latest(connection: Connection, count: int | None = None) -> dict[int, RecordedRun]:
    """The latest runs, or all of them, by their row ids. The latest is first."""
    rows = connection.execute(f"SELECT id, {_RUN} FROM runs {_LATEST_FIRST} LIMIT ?", (count or -1,))
    return {
        run_id: RecordedRun(name, url, datetime.fromisoformat(recorded), *rest)
        for run_id, name, url, recorded, *rest in rows
    }


def runs_by_fingerprint(connection: Connection, run_ids: Iterable[int]) -> dict[str, set[int]]:
    """The failures of these runs, each with those of the runs that had it."""
    rows = connection.execute(
        "SELECT fingerprint, json_group_array(run_id) FROM run_failures"
        f" WHERE run_id {IN_LIST} GROUP BY +fingerprint",
        (as_list(run_ids),),
    )
    return {fingerprint: set(json.loads(ids)) for fingerprint, ids in rows}


def runs_with(connection: Connection, fingerprint: str) -> list[int]:
    query = "SELECT json_group_array(DISTINCT run_id) FROM run_failures WHERE fingerprint = ?"
    return list(json.loads(column(connection, query, fingerprint)[0]))


def by_bug(connection: Connection) -> dict[str, list[int]]:
    """The runs that had each bug. A failure's latest verdict outranks the one that it was recorded with."""
    latest = kept_verdicts.known_bugs(connection)
    query = "SELECT fingerprint, bug, json_group_array(run_id) FROM run_failures GROUP BY fingerprint, bug"
    found: dict[str, list[int]] = defaultdict(list)
    for fingerprint, recorded_as, run_ids in connection.execute(query):
        if key := latest.get(failure_id(fingerprint), recorded_as):
            found[key] += json.loads(run_ids)
    return found


def fingerprints_of(connection: Connection, ids: set[str]) -> list[str]:
    """Those of the recorded failures that have these ids, or had them under earlier rules."""
    wanted = {*ids, *failure_lines.present_ids(connection, ids)}
    recorded = column(connection, "SELECT DISTINCT fingerprint FROM run_failures") if ids else []
    return [fingerprint for fingerprint in recorded if failure_id(fingerprint) in wanted]


def fingerprints_among(connection: Connection, errors: Iterable[str], bugs: Iterable[str]) -> list[str]:
    """Those that are one of these errors, or were known as one of these bugs when they were recorded."""
    select = "SELECT fingerprint FROM run_failures WHERE"
    query = f"{select} fingerprint {IN_LIST} UNION {select} bug {IN_LIST}"
    return column(connection, query, as_list(errors), as_list(bugs))


def incident(connection: Connection, fingerprint: str, run_id: int) -> tuple[Incident, Verdict, str | None]:
    """The failure as that run had it, with the verdict and the known bug that it got then."""
    verdict, bug, *values = connection.execute(
        f"SELECT verdict, bug, {_INCIDENT} FROM run_failures WHERE fingerprint = ? AND run_id = ?"
        " ORDER BY position",
        (fingerprint, run_id),
    ).fetchone()
    return _incident(*values), verdict, bug


def every_failure(connection: Connection) -> Iterator[tuple[str, int, Incident]]:
    """Once for each name under which it showed: its fingerprint, its number of runs, and the failure."""
    rows = connection.execute(
        f"SELECT max(run_id), fingerprint, count(DISTINCT run_id), {_INCIDENT} FROM run_failures"
        " GROUP BY fingerprint, name"
    )
    return ((fingerprint, count, _incident(*values)) for _, fingerprint, count, *values in rows)


def names(connection: Connection, fingerprints: Iterable[str]) -> list[str]:
    """The tests and other named things that had these failures, the most often first."""
    rows = connection.execute(
        f"SELECT name, other_names FROM run_failures WHERE fingerprint {IN_LIST} AND kind != 'error'"
        " GROUP BY name, other_names ORDER BY count(*) DESC, name",
        (as_list(fingerprints),),
    )
    return list(dict.fromkeys(name for first, others in rows for name in (first, *_lines(others))))


def clean(
    connection: Connection, cleaned: Callable[[str], str], reread: Callable[[Incident], Incident] | None
) -> None:
    """Pass the runs' text through `cleaned`, and their failures through `reread`. The fingerprints follow."""
    for run_id, name in connection.execute("SELECT id, name FROM runs").fetchall():
        if (new_name := cleaned(name)) != name:
            # Names are unique, and two may differ only in a secret.
            connection.execute("UPDATE runs SET name = ? WHERE id = ?", (f"{new_name} ({run_id})", run_id))
    renamed = set()
    rows = connection.execute(f"SELECT rowid, fingerprint, {_INCIDENT} FROM run_failures").fetchall()
    for rowid, former, *values in rows:
        old = _incident(*values)
        signatures = [
            Signature(cleaned(s.text), cleaned(s.sample), s.kind, tuple(map(cleaned, s.frames)))
            for s in old.signatures
        ]
        new = replace(old, text=cleaned(old.text), signatures=signatures)
        new = reread(new) if reread else new
        connection.execute(
            "UPDATE run_failures SET text = ?, signatures = ?, fingerprint = ? WHERE rowid = ?",
            (new.text, _as_json(new.signatures), new.fingerprint, rowid),
        )
        if new.fingerprint != former:
            renamed.add((failure_id(former), new.id))
    for former_id, new_id in renamed:
        failure_lines.rename(connection, former_id, new_id)


def _lines(text: str | None) -> list[str]:
    return text.split("\n") if text else []


def _incident(
    kind: FailureKind,
    name: str,
    text: str,
    signatures: str,
    file: str,
    line: int,
    count: int,
    flaky: int,
    other_names: str | None,
) -> Incident:
    errors = [
        Signature(error, sample, form, tuple(frames))
        for error, sample, form, frames in json.loads(signatures)
    ]
    others = _lines(other_names)
    return Incident(kind, name, text, errors, file, line, count, bool(flaky), others, other_names=others)
