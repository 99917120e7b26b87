"""What the speed and scale benchmarks share. Memory is read from /proc, so they need Linux."""

import io
import json
import resource
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing, suppress
from pathlib import Path

from corpus import description

COMMAND = "from kb.cli import main; sys.exit(main())"
ROOT = Path(__file__).resolve().parents[1]


def release(name, scratch):
    """The folder of another release, given as a folder or as a git revision."""
    if Path(name).is_dir():
        return Path(name).resolve()
    archive = subprocess.run(["git", "archive", name], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "earlier", filter="data")
    return scratch / "earlier"


def python_in(folder, code):
    """The command that runs code with the packages of that folder."""
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(folder)!r})\n{code}"]


def report_of(bug):
    return {"title": bug["summary"], "text": description(bug)}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def run(command, text=None):
    subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.DEVNULL)


def watched(command, every=0.2):
    """Seconds, CPU seconds, and the peak MB of the process and its workers together."""
    start, used, peak = time.perf_counter(), _cpu_of_children(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _peak_kilobytes(process.pid))
            time.sleep(every)
    if process.returncode:
        sys.exit(f"{command} ended with status {process.returncode}")
    return time.perf_counter() - start, _cpu_of_children() - used, peak / 1024


def ingested(code, db, export):
    """Ingest with the release in that folder. The figures are kept beside the file, for a later run."""
    kept = db.with_suffix(".json")
    if not kept.exists():
        seconds, cpu, megabytes = watched([*python_in(code, COMMAND), "ingest", "--db", db, export])
        kept.write_text(json.dumps({"ingest_s": seconds, "ingest_cpu_s": cpu, "ingest_mb": megabytes}))
    with closing(sqlite3.connect(db)) as connection:
        (index,) = connection.execute(
            "SELECT sum(pgsize) FROM dbstat JOIN sqlite_master USING (name)"
            " WHERE aggregate = 1 AND tbl_name GLOB 'kb_*'"
        ).fetchone()
    return json.loads(kept.read_text()) | {"file_mb": db.stat().st_size / 1e6, "kb_tables_mb": index / 1e6}


def show(**figures):
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}), flush=True)


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _peak_kilobytes(pid):
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(_peak_kilobytes(child) for path in lists for child in path.read_text().split())
    return 0
