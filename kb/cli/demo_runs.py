"""Three weeks of invented CI runs, in which the demo's bugs show every state of a failure."""

import io
from datetime import UTC, datetime, timedelta
from html import escape

from kb import KnowledgeBase

_DAYS = 21

_PANIC = """panic: quota ledger is negative after compaction

goroutine 71 [running]:
git.example.com/quillon/quota/pkg/ledger.(*Ledger).compact(0xc000412000)
\t/src/pkg/ledger/compact.go:118 +0x1d4
git.example.com/quillon/quota/pkg/ledger.(*Keeper).Run(0xc0001a6000)
\t/src/pkg/ledger/keeper.go:64 +0x85"""
_ASSERTION = "AssertionError: assert 503 == 200"
_FORWARDER = "Error: forwarder 192.0.2.53:53 failed its health check: read udp: connection refused"
_CGROUP = "Error: required cgroup controller memory is disabled on the kernel command line"
_LOOP = 'Error: forwarding loop detected for zone ".": upstream resolver answers with our own probe query'
_CAPITALS = (
    "Error: refusing to approve serving certificate request csr-8kq2d:"
    " node name differs from the machine's host name only by letter case"
)

# Each is a job, a test, its error, and the days on which it fails. The last day is 20.
_FAILURES = (
    ("e2e", "quotas add up", _PANIC, (17, 18, 20)),
    ("e2e", "console answers after login", _ASSERTION, (4, 11, 19)),
    ("e2e", "forwarders keep their port", _FORWARDER, range(0, _DAYS, 2)),
    ("e2e", "cluster resolves outside names", _LOOP, range(6)),
    ("e2e", "node logs can be read", _CAPITALS, (19, 20)),
    ("arm-install", "first boot completes", _CGROUP, range(0, 9, 2)),
)
_PLATFORMS = {"e2e": ("aws", "aws", "vsphere"), "arm-install": ("baremetal",)}


def record_runs(base: KnowledgeBase) -> int:
    """Gives how many runs the base then has. A demo that has runs already keeps them."""
    if earlier := base.failures(limit=1).runs:
        return len(earlier)
    start = datetime.now(UTC).replace(hour=2, minute=0, second=0) - timedelta(days=_DAYS)
    schedule = [(day, job) for day in range(_DAYS) for job in _PLATFORMS if job == "e2e" or day % 2 == 0]
    for number, (day, job) in enumerate(schedule, 801):
        base.lookup(
            files=_report(day, job),
            version="2.5.9" if day < 6 else "2.6.0" if day < 15 else "2.6.3",
            record=f"{job}/{number}",
            url=f"https://ci.example.com/{job}/{number}",
            job=job,
            date=start + timedelta(days=day),
            platform=_PLATFORMS[job][day % len(_PLATFORMS[job])],
        )
    return len(schedule)


def _report(day: int, job: str) -> io.BytesIO:
    cases = [
        f'<testcase name="{test}">{f"<failure>{escape(error)}</failure>" if day in days else ""}</testcase>'
        for own_job, test, error, days in _FAILURES
        if own_job == job
    ]
    report = io.BytesIO("\n".join((f'<testsuite name="{job}">', *cases, "</testsuite>")).encode())
    report.name = "junit.xml"
    return report
