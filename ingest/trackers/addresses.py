"""From the address in a person's browser to its tracker, its bugs and its form."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ingest.errors import InputError
from ingest.keys import host_of
from ingest.redact import redact
from ingest.trackers import KINDS, TRACKERS, tracker_of
from ingest.trackers.client import Client, Overloaded, Refused
from ingest.trackers.credentials import token_variable
from ingest.trackers.tracker import Address, FilingForm, Probe, SyncSource, Tracker


def parse_source(
    url: str, *, product: str | None = None, jql: str | None = None, kind: str | None = None
) -> SyncSource:
    """The source that an address shows. Where it does not tell the kind, the host is asked, anonymously."""
    address = _parsed(url)
    tracker = _evident_tracker(address) if kind is None else tracker_of(kind)
    if tracker is None and jql:
        tracker = next(each for each in TRACKERS if "jql" in each.options)
    tracker = tracker or _probed_tracker(address)
    if jql and "jql" not in tracker.options:
        raise InputError(f"--jql is for Jira, and {address.host} is a {tracker.kind} tracker")
    if product and "product" not in tracker.options:
        raise InputError("--product is for Bugzilla and Jira; here the address names the project")
    source = tracker.source(address, product, jql)
    return replace(source, filters=tuple(sorted(set(source.filters))), use_default_token=True)


def parse_form(url: str, *, may_ask: bool) -> FilingForm:
    """The form of the tracker that has this page. `may_ask` allows asking the host what it runs."""
    address = _parsed(url)
    tracker = _evident_tracker(address)
    if tracker is None and not may_ask:
        raise InputError(f"the address does not tell what {address.host} runs")
    tracker = tracker or _probed_tracker(address)
    source = tracker.source(address._replace(query=()), None, None)
    return tracker.form(source, address)


def _parsed(url: str) -> Address:
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    host = host_of(url)
    if host is None or not re.fullmatch(r"[\w.:-]+", host) or host.startswith("."):
        raise InputError(f"{redact(url)[0]!r} is not a tracker's web address")
    parts = urlsplit(url)
    if parts.username or parts.password:
        raise InputError(f"take the credentials out of the address, and set {token_variable(url)}")
    return Address(
        f"{parts.scheme}://{parts.netloc.lower()}", host, parts.path.rstrip("/"), parse_qsl(parts.query)
    )


def _evident_tracker(address: Address) -> Tracker | None:
    owners = [tracker for tracker in TRACKERS if tracker.owns(address)]
    likely = [tracker for tracker in TRACKERS if tracker.resembles(address)]
    return next(iter(owners + likely), None)


def _probed_tracker(address: Address) -> Tracker:
    """Tell the kind by the shape of an answer. An error in a tracker's own style is an answer too."""
    probes = [(tracker, probe) for tracker in TRACKERS for probe in tracker.probes(address)]
    trouble = ""
    with Client(address.site, attempts=3, timeout=20) as client:
        for tracker, probe in probes:
            try:
                if _fits(probe, client.get(probe.path).data):
                    return tracker
            except Refused as error:
                if error.status in probe.statuses or error.code in probe.codes:
                    return tracker
                if error.status in (401, 403) and not trouble:
                    trouble = f" ({error})"
            except Overloaded as error:
                trouble = f" ({error})"
    page = address.site + address.path
    raise InputError(f"cannot tell which tracker {page} is{trouble}; name it with --kind {'|'.join(KINDS)}")


def _fits(probe: Probe, answer: Any) -> bool:
    if isinstance(answer, dict):
        return any(name in answer for name in probe.fields)
    return not probe.fields
