"""Where things stand in a must-gather and in an installer's bundle."""

from contextlib import suppress
from datetime import datetime

from ingest.logs.vocabulary import Lazy, any_of

_ROOT = r"(.*?)(?<![^/])"  # This is the bundle's own folder.
_MUST_GATHER = Lazy(_ROOT + r"(?:cluster-scoped-resources/|namespaces/[^/]++/(?:core|pods)/)")
_INSTALLERS = Lazy(_ROOT + r"(?:failed-units\.txt$|bootstrap/(?:journals|services)/)")
_GATHERED = Lazy(
    r"(?<![^/])"
    + any_of(
        r"(?:cluster-scoped-resources|namespaces/[^/]++|host_service_logs|audit_logs|etcd_info)/",
        r"event-filter\.html$",
    )
)
_STATE = {
    "ClusterOperator": Lazy(r"cluster-scoped-resources/[^/]++/clusteroperators\b"),
    "ClusterVersion": Lazy(r"cluster-scoped-resources/[^/]++/clusterversions\b"),
    "Node": Lazy(r"cluster-scoped-resources/core/nodes\b"),
    "MachineConfigPool": Lazy(r"cluster-scoped-resources/[^/]++/machineconfigpools\b"),
    "Pod": Lazy(r"namespaces/[^/]++/(?:core/pods\b|pods/[^/]++/[^/]+\.(?:yaml|json)$)"),
    "Event": Lazy(r"namespaces/[^/]++/core/events\b"),
    "Alert": Lazy(r"(?<![^/])monitoring/(?:prometheus/)?(?:alerts|rules)\.json$"),
}
_OWN_NOTE = Lazy(r"timestamp|version|(?:must-)?gather[\w-]*+\.logs?|[^/]+\.html")
"""What the gathering leaves in the bundle's folder, and in the one above."""
_TIMESTAMP = Lazy(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\S*+ ([+-]\d{4})")  # 2025-01-02 10:00:00.1 +0100 CET


def must_gather_root(path: str) -> str | None:
    found = _MUST_GATHER.re.match(path)
    return found[1] if found else None


def installers_root(path: str) -> str | None:
    found = _INSTALLERS.re.match(path)
    return found[1] if found else None


def looks_gathered(path: str) -> bool:
    """Whether its path alone shows that the file is a must-gather's."""
    return _GATHERED.re.search(path) is not None


def is_manifest(path: str) -> bool:
    return path.endswith((".yaml", ".yml", ".json"))


def state_kind(path: str) -> str | None:
    """What a must-gather keeps in this file, if that is a part of the cluster's state."""
    if not is_manifest(path):
        return None
    return next((kind for kind, place in _STATE.items() if place.re.search(path)), None)


def is_part_of(root: str, path: str) -> bool:
    """A log that someone has put beside a must-gather's folders is no part of it."""
    folder, slash, name = path.rpartition("/")
    folder += slash
    if root.startswith(folder):
        return _OWN_NOTE.re.fullmatch(name) is not None
    return path.startswith(root) and not path.removeprefix(root).startswith(("/", "../"))


def time_in(timestamp_file: str) -> float | None:
    """When the gathering began."""
    if found := _TIMESTAMP.re.match(timestamp_file):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(found[1] + found[2]).timestamp()
    return None
