"""HTTP for one tracker: retries, rate limits, and credentials that stay on its host."""

import json
import logging
import time
from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any, NamedTuple, Self
from urllib.parse import quote, quote_plus, unquote

import httpx

from ingest.errors import SyncError
from ingest.limits import RECORD_BYTES
from ingest.model import as_utc
from ingest.redact import redact
from ingest.trackers.credentials import token_variable

ATTEMPTS = 5
TIMEOUT_SECONDS = 130.0  # Red Hat's Bugzilla works on a query for up to 120.
LONGEST_WAIT_SECONDS = 300
_REDIRECTS = 5
_REPLY_BYTES = 4 * RECORD_BYTES
_LIBRARY_LOGGERS = ("httpx", "httpcore.http11")

_log = logging.getLogger(__name__)

Query = Sequence[tuple[str, str]]


class Reply(NamedTuple):
    data: Any
    headers: httpx.Headers
    next_url: str | None


class Refused(SyncError):
    """The server answered with an error, or with something other than JSON."""

    def __init__(self, message: str, status: int, data: Any) -> None:
        super().__init__(message)
        self.status = status
        self.code = data.get("code") if isinstance(data, dict) else None
        """Bugzilla's own number for the error."""


class Overloaded(SyncError):
    """The server kept failing or timing out, or sent too much: a smaller request may work."""


class Client:
    def __init__(self, base_url: str, *, attempts: int = ATTEMPTS, timeout: float | None = None) -> None:
        self._base_url = base_url
        self._attempts = attempts
        self._secrets: list[str] = []
        self._secret_headers: dict[str, str] = {}
        self._secret_query: dict[str, str] = {}
        seconds = timeout or TIMEOUT_SECONDS
        try:
            self._home = httpx.URL(base_url)
            self._http = httpx.Client(
                timeout=httpx.Timeout(seconds, connect=min(seconds, 10)),
                headers={"Accept": "application/json", "User-Agent": "bugkb"},
            )
        except (httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            cause = redact(str(error))[0]
            raise SyncError(f"cannot use {base_url}, or the proxy or certificate settings: {cause}") from None

    def __enter__(self) -> Self:
        for name in _LIBRARY_LOGGERS:
            logging.getLogger(name).addFilter(self._clean_log)
        return self

    def __exit__(self, *_: object) -> None:
        for name in _LIBRARY_LOGGERS:
            logging.getLogger(name).removeFilter(self._clean_log)
        self._http.close()

    def sign_in(self, token: str, headers: dict[str, str], query: dict[str, str] | None = None) -> None:
        """Add these to every request for the tracker's own host, and keep them out of all output."""
        self._secret_headers, self._secret_query = headers, query or {}
        sent = (value.split()[-1] for value in headers.values())
        forms = {token, quote(token, safe=""), quote_plus(token), *sent}
        self._secrets = sorted(forms, key=len, reverse=True)

    @property
    def is_signed_in(self) -> bool:
        return bool(self._secrets)

    def get(self, path: str, query: Query = ()) -> Reply:
        """`path` is below the base address, or a whole URL that the server gave."""
        failure = SyncError()
        for attempt in range(1, self._attempts + 1):
            pause = 2.0 ** (attempt - 2)
            try:
                url = httpx.URL(path if "://" in path else self._base_url + path)
                response, body = self._follow(url.copy_merge_params(list(query)) if query else url)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
                raise SyncError(self._about(f"an address cannot be used: {error}")) from None
            except httpx.TimeoutException:
                failure = Overloaded(self._about("the request timed out"))
            except httpx.HTTPError as error:
                failure = SyncError(self._about(f"the connection failed: {error}"))
            else:
                data = _json(body)
                is_error = isinstance(data, dict) and data.get("error") is True  # Some Bugzillas say 200.
                if response.is_success and data is not None and not is_error:
                    link = response.links.get("next", {}).get("url")
                    return Reply(data, response.headers, str(response.url.join(link)) if link else None)
                failure, pause = self._judge(response, body, data, pause)
            if attempt < self._attempts:
                level = logging.WARNING if pause >= 10 else logging.INFO
                _log.log(level, "%s; trying again in %.0f s", failure, pause)
                sleep(pause)
        raise failure

    def find(self, path: str, absent: Container[int] = range(600)) -> Any:
        """The reply's data, or None if the request is refused with one of these statuses."""
        try:
            return self.get(path).data
        except Refused as error:
            if error.status in absent:
                return None
            raise

    def _judge(self, response: httpx.Response, body: str, data: Any, pause: float) -> tuple[SyncError, float]:
        """The error, and how long to wait before another try. One that will not pass is raised."""
        status = response.status_code
        cause = f"HTTP {status} for {response.url.path}: {_explanation(data, response)}"
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        asked = _asked_wait(response.headers, spent or status == 429)
        if status == 429 or (status == 403 and (spent or asked is not None or "rate limit" in body.lower())):
            # Told no time, GitHub wants a minute's pause; elsewhere the pauses add up to a minute.
            pause *= 120 if status == 403 or "x-github-request-id" in response.headers else 8
            failure = SyncError(self._about(f"rate limit reached ({cause})"))
        elif status >= 500 or status == 408:
            failure = Overloaded(self._about(cause))
        elif response.is_success and data is None and body.lstrip()[:1] in "{[":
            failure = SyncError(self._about(f"the reply for {response.url.path} is cut off"))
        else:
            if status in (401, 403, 404) and not self._secrets:
                cause += f". If it needs a login, set {token_variable(self._base_url)}"
            raise Refused(self._about(cause), status, data)
        if asked is not None and asked > LONGEST_WAIT_SECONDS:
            raise SyncError(f"{failure}. Sync again in {asked / 60:.0f} minutes to go on from here")
        return failure, min(pause, LONGEST_WAIT_SECONDS) if asked is None else asked

    def _follow(self, url: httpx.URL) -> tuple[httpx.Response, str]:
        for _ in range(_REDIRECTS + 1):
            response, body = self._send(url)
            if not response.has_redirect_location:
                return response, body
            url = url.join(response.headers["location"])
        raise SyncError(self._about("too many redirects"))

    def _send(self, url: httpx.URL) -> tuple[httpx.Response, str]:
        headers = {}
        for name in self._secret_query:  # A redirect may repeat the query.
            url = url.copy_remove_param(name) if name in url.params else url
        if self._is_home(url):
            headers = self._secret_headers
            url = url.copy_merge_params(self._secret_query) if self._secret_query else url
        elif any(secret in unquote(str(url)) for secret in self._secrets):
            raise SyncError(self._about(f"will not follow a link that gives the token to {url.host}"))
        self._http.cookies.clear()  # Cookies ignore ports, and a session is as good as a token.
        deadline = time.monotonic() + 5 * TIMEOUT_SECONDS
        with self._http.stream("GET", url, headers=headers) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _REPLY_BYTES or time.monotonic() > deadline:
                    raise Overloaded(self._about(f"the reply for {url.path} is too large or too slow"))
        # A very short token would also match the reply's own words.
        return response, self._hide(body.decode("utf-8-sig", "replace"), shortest=8)

    def _is_home(self, url: httpx.URL) -> bool:
        same_place = (url.host, url.port) == (self._home.host, self._home.port)
        return same_place and url.scheme in (self._home.scheme, "https")

    def _hide(self, text: str, shortest: int = 1) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "REDACTED")
        return text

    def _about(self, cause: str) -> str:
        text = redact(self._hide(f"{self._home.netloc.decode()}: {cause}"))[0]
        return "".join(char if char.isprintable() else " " for char in text[:600])

    def _clean_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._hide(record.getMessage()), ()
        return True


def _json(body: str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _explanation(data: Any, response: httpx.Response) -> str:
    if isinstance(data, dict) and (
        said := data.get("message") or data.get("errorMessages") or data.get("errors")
    ):
        return (" ".join(map(str, said)) if isinstance(said, list) else str(said)).rstrip(".")
    return "the reply is not JSON (a login page?)" if response.is_success else response.reason_phrase


def _asked_wait(headers: httpx.Headers, limit_is_spent: bool) -> float | None:
    """Seconds until the server wants the next request, if it says."""
    now = _moment(headers.get("date", "")) or time.time()
    retry_after = headers.get("retry-after", "").strip()
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    until = _moment(retry_after) or (limit_is_spent and _moment(headers.get("x-ratelimit-reset", "")))
    return max(until - now, 0) + 1 if until else None


def _moment(text: str) -> float | None:
    """Epoch seconds, from any of the three ways that headers write a time."""
    if text.isdecimal():
        return float(text)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            return (as_utc(parse(text)) or datetime.now(UTC)).timestamp()
    return None
