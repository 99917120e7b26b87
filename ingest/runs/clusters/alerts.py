"""The alerts that fire, in a reply of Prometheus's API for rules or for alerts."""

from collections.abc import Iterator
from typing import Any

from ingest.runs.clusters.documents import items_at, load, text_at, time_at
from ingest.runs.clusters.trouble import Rank, Subject, Trouble, stated

_HARMLESS_SEVERITIES = ("none", "info")
_ADVISORY = (
    *("Watchdog", "DeadMansSwitch", "InfoInhibitor", "AlertmanagerReceiversNotConfigured"),
    *("UpdateAvailable", "CannotRetrieveUpdates", "ClusterNotUpgradeable", "TechPreviewNoUpgrade"),
    *("APIRemovedInNextReleaseInUse", "APIRemovedInNextEUSReleaseInUse", "PodSecurityViolation"),
    *("InsightsDisabled", "InsightsRecommendationActive", "SimpleContentAccessNotAvailable"),
)
"""These fire by design, or tell how a working cluster is set up."""


def alert_troubles(text: str, file: str) -> Iterator[Trouble]:
    """Raises InputError."""
    reply = next(iter(load(text)), None)
    rules = [rule for group in items_at(reply, "data.groups") for rule in items_at(group, "rules")]
    alerts = [
        *items_at(reply, "data.alerts"),
        *(alert for rule in rules for alert in items_at(rule, "alerts")),
    ]
    for alert in alerts:
        name = text_at(alert, "labels.alertname")
        severity = text_at(alert, "labels.severity").lower()
        is_harmless = severity in _HARMLESS_SEVERITIES or name in _ADVISORY
        if text_at(alert, "state") == "firing" and not is_harmless:
            yield _trouble(alert, name, severity == "critical", file)


def _trouble(alert: Any, name: str, is_critical: bool, file: str) -> Trouble:
    accounts = (text_at(alert, f"annotations.{key}") for key in ("description", "message", "summary"))
    message = " ".join(next(filter(None, accounts), f"{name} is firing").split())
    incident = stated("alert", name, [message], file, None)
    subject = _subject(alert, name)
    since = time_at(alert, "activeAt")
    if is_critical:
        return Trouble(incident, Rank.CRITICAL_ALERT, subject, (since or 0,), since, (subject,))
    # A cluster can live with a warning for months, so the newest is the likeliest to matter.
    return Trouble(incident, Rank.WARNING_ALERT, subject, (-since,) if since else ())


def _subject(alert: Any, name: str) -> Subject:
    if name.startswith("ClusterOperator"):
        return Subject("ClusterOperator", text_at(alert, "labels.name"))
    if name.startswith("KubeNode"):
        return Subject("Node", text_at(alert, "labels.node"))
    # Of other alerts, the label often names only the pod that exports the metric.
    if name.startswith(("KubePod", "KubeContainer")):
        return Subject("Pod", text_at(alert, "labels.pod"), text_at(alert, "labels.namespace"))
    return Subject("Alert", name)
