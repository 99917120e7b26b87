"""Recorded runs and their failures."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from sqlite3 import Connection

from ingest.model import Signature, iso_time
from ingest.runs import FailureKind, Incident
from kb.results import Failure, History, RecordedRun
from kb.store.sql import IN_LIST, as_list, column

RECENT_RUNS = 200

_LATEST_FIRST = "ORDER BY recorded DESC, id DESC"
_KEPT_SIGNATURES = 10
_INCIDENT = "kind, name, text, signatures, file, line, count, flaky"


def record(
    connection: Connection, run: RecordedRun, product: str | None, failures: Sequence[Failure]
) -> None:
    """Stores the run, in place of any that has its name."""
    connection.execute("DELETE FROM runs WHERE name = ?", (run.name,))
    run_id = connection.execute(
        "INSERT INTO runs (name, url, recorded, product, version, platform) VALUES (?, ?, ?, ?, ?, ?)",
        (run.name, run.url, iso_time(run.recorded), product, run.version, run.platform),
    ).lastrowid
    connection.executemany(
        f"INSERT INTO run_failures VALUES ({', '.join('?' * 14)}, NULL)",
        [
            (
                *(run_id, position, f.kind, f.name, f.error, f.file, f.line, f.count, f.flaky),
                *(f.verdict, f.known_bug, seen.fingerprint, seen.text, _as_json(seen.signatures)),
            )
            for position, f in enumerate(failures)
            if (seen := f.incident)
        ],
    )


def _as_json(signatures: Sequence[Signature]) -> str:
    return json.dumps([[s.text, s.sample, s.kind, s.frames] for s in signatures[:_KEPT_SIGNATURES]])


def with_history(connection: Connection, failures: Sequence[Failure]) -> list[Failure]:
    """A recorded failure is the same if it has the same fingerprint, or was known as the same bug."""
    recent = set(column(connection, f"SELECT id FROM runs {_LATEST_FIRST} LIMIT {RECENT_RUNS}"))
    if not recent:
        return list(failures)
    found = []
    for failure in failures:
        rows = connection.execute(
            "SELECT id, recorded, version FROM runs WHERE id IN (SELECT run_id FROM run_failures WHERE"
            f" fingerprint = ? UNION SELECT run_id FROM run_failures WHERE bug = ?) {_LATEST_FIRST}",
            (failure.incident and failure.incident.fingerprint, failure.known_bug),
        ).fetchall()
        history = History(sum(run_id in recent for run_id, _, _ in rows), len(recent))
        if rows:
            first = datetime.fromisoformat(rows[-1][1])
            last = datetime.fromisoformat(rows[0][1])
            history = replace(history, first=first, last=last, last_version=rows[0][2])
        found.append(replace(failure, history=history))
    return found


def latest(connection: Connection, count: int) -> dict[int, RecordedRun]:
    """The latest runs by their row ids, the latest first."""
    rows = connection.execute(
        f"SELECT id, name, url, recorded, version, platform FROM runs {_LATEST_FIRST} LIMIT ?", (count,)
    )
    return {
        run_id: RecordedRun(name, url, datetime.fromisoformat(recorded), version, platform)
        for run_id, name, url, recorded, version, platform in rows
    }


def runs_by_fingerprint(connection: Connection, run_ids: Sequence[int]) -> dict[str, set[int]]:
    rows = connection.execute(
        "SELECT fingerprint, json_group_array(run_id) FROM run_failures"
        f" WHERE run_id {IN_LIST} GROUP BY fingerprint",
        (as_list(run_ids),),
    )
    return {fingerprint: set(json.loads(ids)) for fingerprint, ids in rows}


def incident(connection: Connection, fingerprint: str, run_id: int) -> Incident:
    query = f"SELECT {_INCIDENT} FROM run_failures WHERE fingerprint = ? AND run_id = ? ORDER BY position"
    return _incident(*connection.execute(query, (fingerprint, run_id)).fetchone())


def clean(connection: Connection, cleaned: Callable[[str], str]) -> None:
    """Pass the runs' names and their failures' text through `cleaned`. The fingerprints follow the text."""
    for run_id, name in connection.execute("SELECT id, name FROM runs").fetchall():
        if (new_name := cleaned(name)) != name:
            # Names are unique, and two may differ only in a secret.
            connection.execute("UPDATE runs SET name = ? WHERE id = ?", (f"{new_name} ({run_id})", run_id))
    for rowid, *values in connection.execute(f"SELECT rowid, {_INCIDENT} FROM run_failures").fetchall():
        old = _incident(*values)
        signatures = [
            Signature(cleaned(s.text), cleaned(s.sample), s.kind, tuple(map(cleaned, s.frames)))
            for s in old.signatures
        ]
        new = replace(old, text=cleaned(old.text), signatures=signatures)
        connection.execute(
            "UPDATE run_failures SET text = ?, signatures = ?, fingerprint = ? WHERE rowid = ?",
            (new.text, _as_json(signatures), new.fingerprint, rowid),
        )


def _incident(
    kind: FailureKind, name: str, text: str, signatures: str, file: str, line: int, count: int, flaky: int
) -> Incident:
    errors = [
        Signature(error, sample, form, tuple(frames))
        for error, sample, form, frames in json.loads(signatures)
    ]
    return Incident(kind, name, text, errors, file, line, count, bool(flaky))
