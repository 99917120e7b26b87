"""Look up must-gathers of healthy clusters: as they are, and with one fault planted at a time.

    python benchmarks/must_gather.py must-gather-*.tar.xz --db bugs.db --earlier 5bcf94b

A healthy cluster must get no sure verdict and at most three failures. A planted fault must come first.
With --earlier, the lookup of each archive is also timed as a whole process, in turn with that revision's.
"""

import argparse
import json
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import yaml
from measuring import COMMAND, ROOT, python_in, release, show, watched

from kb import KnowledgeBase

CLUSTER = "cluster-scoped-resources"
DNS = "namespaces/openshift-dns"
POD = f"{DNS}/pods/dns-default-*/*.yaml"
WORDS = "the lantern ledger was sealed by a writer that holds no lease"
SURE = ("known", "regression")


def changed(root, pattern, change):
    """The first resource that fits the pattern is changed in its own file, and in every list."""
    own = min(root.glob(pattern))
    name = yaml.load(own.read_text(), yaml.CSafeLoader)["metadata"]["name"]
    texts = {}
    for path in filter(Path.exists, (own, own.parent.with_suffix(".yaml"), root / DNS / "core/pods.yaml")):
        document = yaml.load(path.read_text(), yaml.CSafeLoader)
        for item in document.get("items", [document]):
            if item["metadata"]["name"] == name:
                change(item["status"])
                texts[path] = "---\n" + yaml.dump(document, Dumper=yaml.CSafeDumper)
    return texts


def condition(pattern, kind, value, reason, root):
    def change(status):
        others = [each for each in status["conditions"] if each["type"] != kind]
        status["conditions"] = [*others, {"type": kind, "status": value, "reason": reason, "message": WORDS}]

    return changed(root, pattern, change)


def waiting(reason, message, root):
    def change(status):
        state = {"waiting": {"reason": reason, "message": message}}
        status["containerStatuses"][0].update(ready=False, state=state)

    return changed(root, POD, change)


def crash_loop(log, root):
    path = min(root.glob(POD)).parent / "dns/dns/logs" / log
    return waiting("CrashLoopBackOff", "", root) | {path: f"2021-08-02T10:00:00.0Z [FATAL] {WORDS}\n"}


def firing_alert(root):
    places = (root / "monitoring/alerts.json", root / "monitoring/prometheus/rules.json")
    path = next(filter(Path.exists, places))
    reply = json.loads(path.read_text())
    labels = {"alertname": "LedgerSealed", "severity": "critical"}
    alert = {"state": "firing", "labels": labels, "annotations": {"description": WORDS}}
    reply["data"]["groups"][0]["rules"].append({"alerts": [alert]})
    return {path: json.dumps(reply)}


def recurring_event(root):
    path = root / DNS / "core/events.yaml"
    day, time, *_ = (root / "timestamp").read_text().split()
    events = yaml.load(path.read_text(), yaml.CSafeLoader)
    event = next(each for each in events["items"] if each.get("count"))
    event.update(type="Warning", message=WORDS, count=212, lastTimestamp=f"{day}T{time[:8]}Z")
    return {path: "---\n" + yaml.dump(events, Dumper=yaml.CSafeDumper)}


FAULTS = {
    "operator": partial(condition, f"{CLUSTER}/*/clusteroperators/storage.yaml", "Degraded", "True", "Sync"),
    "node": partial(condition, f"{CLUSTER}/core/nodes/*.yaml", "Ready", "False", "KubeletNotReady"),
    "pool": partial(condition, f"{CLUSTER}/*/machineconfigpools/worker.yaml", "Degraded", "True", "Node"),
    "unschedulable pod": partial(condition, POD, "PodScheduled", "False", "Unschedulable"),
    "crash loop": partial(crash_loop, "previous.log"),
    "crash loop, in the insecure log": partial(crash_loop, "previous.insecure.log"),
    "failed pull": partial(waiting, "ErrImagePull", WORDS),
    "critical alert": firing_alert,
    "recurring event": recurring_event,
}


def trials(base, root):
    answer = base.lookup(files=root)
    count = len(answer.failures) + answer.failures_left_out
    yield f"healthy, with {count} failures", answer.verdict not in SURE and count <= 3
    for name, plant in FAULTS.items():
        texts = plant(root)
        before = {path: path.read_bytes() if path.exists() else b"" for path in texts}
        for path, text in texts.items():
            path.write_text(text)
        answer = base.lookup(files=root)
        is_first = any(WORDS in failure.error for failure in answer.failures[:1])
        yield name, is_first and answer.verdict not in SURE
        for path, data in before.items():
            path.write_bytes(data)


def compare_times(bundle, args, scratch):
    releases = {
        "own": (ROOT, args.db),
        "earlier": (release(args.earlier, scratch), args.earlier_db or args.db),
    }
    rounds = {name: [] for name in releases}
    for _ in range(args.rounds):
        for name, (code, db) in releases.items():
            command = [*python_in(code, COMMAND), "lookup", "--db", db, "--file", bundle]
            rounds[name].append(watched(command)[1])
    own, earlier = map(min, rounds.values())
    show(cpu_s=own, earlier_cpu_s=earlier, ratio=own / earlier)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bundles", type=Path, nargs="+", help="tar archives of must-gathers")
    parser.add_argument("--db", type=Path, required=True, help="look them up in this database")
    parser.add_argument("--earlier", help="a git revision, or a folder, of the release to compare with")
    parser.add_argument("--earlier-db", type=Path, help="the same bugs, if that release cannot read --db")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    results = []
    for bundle in args.bundles:
        with tempfile.TemporaryDirectory() as folder, KnowledgeBase(args.db, read_only=True) as base:
            scratch = Path(folder)
            with tarfile.open(bundle) as archive:
                archive.extractall(scratch / "bundle", filter="data")
            for name, holds in trials(base, next(scratch.rglob(CLUSTER)).parent):
                results.append(holds)
                print("ok  " if holds else "FAIL", bundle.name, name, flush=True)
            if args.earlier:
                compare_times(bundle, args, scratch)
    print(f"{sum(results)} of {len(results)} trials pass")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
