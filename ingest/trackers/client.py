"""HTTP for one tracker: retries, rate limits, and credentials that stay on its host."""

import io
import json
import logging
import time
from collections.abc import Callable, Container
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from threading import Lock
from time import sleep
from typing import IO, Any, NamedTuple, Self, TypeVar
from urllib.parse import quote, quote_plus, unquote

import httpx

from ingest.errors import LimitError, SyncError
from ingest.limits import RECORD_BYTES
from ingest.model import as_utc
from ingest.redact import redact
from ingest.trackers.credentials import token_variable
from ingest.trackers.tracker import Parameters

ATTEMPTS = 5
TIMEOUT_SECONDS = 130.0  # Red Hat's Bugzilla works on a query for up to 120.
LONGEST_WAIT_SECONDS = 300
_REDIRECTS = 5
_DOWNLOAD_ATTEMPTS = 3
_REPLY_BYTES = 4 * RECORD_BYTES
_LIBRARY_LOGGERS = ("httpx", "httpcore.http11")

_log = logging.getLogger(__name__)

_T = TypeVar("_T")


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


class RateLimited(SyncError):
    """The server wants a longer pause than is worth waiting for."""


class _Passing(Exception):
    """Holds a failure that another try may not meet, and the seconds to wait before it."""


class _HttpRequest(NamedTuple):
    path: str
    query: Parameters = ()
    method: str = "GET"
    body: Any = None
    writes: bool = False


class Client:
    """Several threads may share one."""

    def __init__(self, base_url: str, *, attempts: int = ATTEMPTS, timeout: float | None = None) -> None:
        self._base_url = base_url
        self._given_url = base_url
        self._attempts = attempts
        self._secrets: list[str] = []
        self._secret_headers: dict[str, str] = {}
        self._secret_query: dict[str, str] = {}
        self._pause = Lock()
        seconds = timeout or TIMEOUT_SECONDS
        try:
            self._homes = [httpx.URL(base_url)]
            self._http = httpx.Client(
                timeout=httpx.Timeout(seconds, connect=min(seconds, 10)),
                headers={"Accept": "application/json", "User-Agent": "bugkb"},
                # Cookies ignore ports, and a session is as good as a token.
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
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
        self._secret_headers = headers
        self._secret_query = query or {}
        sent = (value.split()[-1] for value in headers.values())
        forms = {token, quote(token, safe=""), quote_plus(token), *sent}
        self._secrets = sorted(forms, key=len, reverse=True)

    def trust(self, url: str) -> None:
        """Send the credentials to this host too. It must be the tracker's own, or its documented API's."""
        self._homes.append(httpx.URL(url))

    def move(self, base_url: str) -> None:
        """Take paths to be below another trusted address."""
        self.trust(base_url)
        self._base_url = base_url

    def get(self, path: str, query: Parameters = ()) -> Reply:
        """`path` is below the base address, or a whole URL that the server gave."""
        return self._json_reply(_HttpRequest(path, query))

    def find(self, path: str, absent: Container[int] = range(600), query: Parameters = ()) -> Any:
        """The reply's data, or None if the request is refused with one of these statuses."""
        try:
            return self.get(path, query).data
        except Refused as error:
            if error.status in absent:
                return None
            raise

    def ask(self, path: str, body: Any) -> Reply:
        """A POST that only reads, and so may be repeated."""
        return self._json_reply(_HttpRequest(path, method="POST", body=body))

    def send(self, method: str, path: str, body: Any) -> Reply:
        """A request that writes. It follows no redirect, and is repeated only after a rate limit."""
        return self._json_reply(_HttpRequest(path, method=method, body=body, writes=True))

    def download(self, path: str, file: IO[bytes], most_bytes: int) -> httpx.Headers:
        """Stream a reply into a file. Raises LimitError as soon as it shows to be larger."""

        def attempt(pause: float) -> httpx.Headers:
            response = self._follow(_HttpRequest(path), file, most_bytes, {"Accept": "*/*"})
            if not response.is_success:
                raise self._failure(response, self._text(file.read(10_000)), pause)
            return response.headers

        return self._retry(attempt, attempts=min(self._attempts, _DOWNLOAD_ATTEMPTS))

    def _json_reply(self, request: _HttpRequest) -> Reply:
        def attempt(pause: float) -> Reply:
            file = io.BytesIO()
            try:
                response = self._follow(request, file, _REPLY_BYTES, {})
            except LimitError:
                raise Overloaded(self._about("the reply is too large")) from None
            body = self._text(file.getvalue())
            data = _json(body)
            if not response.is_success or data is None or _is_error(data):
                raise self._failure(response, body, pause)
            link = response.links.get("next", {}).get("url")
            return Reply(data, response.headers, str(response.url.join(link)) if link else None)

        return self._retry(attempt, self._attempts, request.writes)

    def _retry(self, attempt: Callable[[float], _T], attempts: int, writes: bool = False) -> _T:
        for number in range(1, attempts + 1):
            pause = 2.0 ** (number - 2)
            try:
                return attempt(pause)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
                raise SyncError(self._about(f"an address cannot be used: {error}")) from None
            except httpx.TimeoutException:
                failure: SyncError = Overloaded(self._about("the request timed out"))
            except httpx.HTTPError as error:
                failure = SyncError(self._about(f"the connection failed: {error}"))
            except _Passing as passing:
                failure, pause = passing.args
            if number == attempts or (writes and not isinstance(failure, RateLimited)):
                break
            level = logging.WARNING if pause >= 10 else logging.INFO
            if self._pause.acquire(blocking=False):  # One thread waits, and holds back the others.
                try:
                    _log.log(level, "%s; trying again in %.0f s", failure, pause)
                    sleep(pause)
                finally:
                    self._pause.release()
        raise failure

    def _failure(self, response: httpx.Response, body: str, pause: float) -> Exception:
        """What to raise for a reply that is of no use."""
        status = response.status_code
        data = _json(body)
        cause = f"HTTP {status} for {response.url.path}: {_explanation(data, response)}"
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        asked = asked_wait(response.headers, spent or status == 429)
        limited = spent or asked is not None or "rate limit" in body.lower()
        failure: SyncError
        if status == 429 or (status == 403 and limited) or _is_rate_limit(data):
            # Told no time, GitHub wants a minute's pause; elsewhere the pauses add up to a minute.
            pause *= 120 if status != 429 or "x-github-request-id" in response.headers else 8
            failure = RateLimited(self._about(f"rate limit reached ({cause})"))
        elif status >= 500 or status == 408:
            failure = Overloaded(self._about(cause))
        elif response.is_success and data is None and body.lstrip()[:1] in "{[":
            failure = SyncError(self._about(f"the reply for {response.url.path} is cut off"))
        else:
            if status in (401, 403, 404) and not self._secrets:
                cause += f". If it needs a login, set {token_variable(self._given_url)}"
            return Refused(self._about(cause), status, data)
        if asked is not None and asked > LONGEST_WAIT_SECONDS:
            return RateLimited(f"{failure}. Sync again in {asked / 60:.0f} minutes to go on from here")
        return _Passing(failure, min(pause, LONGEST_WAIT_SECONDS) if asked is None else asked)

    def _follow(
        self, request: _HttpRequest, file: IO[bytes], most_bytes: int, headers: dict[str, str]
    ) -> httpx.Response:
        """Leaves the last reply's body in the file."""
        url = httpx.URL(request.path if "://" in request.path else self._base_url + request.path)
        url = url.copy_merge_params(list(request.query)) if request.query else url
        if request.writes and not self._is_home(url):
            raise SyncError(self._about(f"will not write to {url.host}"))
        for _ in range(_REDIRECTS + 1):
            url, secret_headers = self._signed(url)
            with self._pause:
                sent = headers | secret_headers
            with self._http.stream(request.method, url, headers=sent, json=request.body) as response:
                if request.writes or not response.has_redirect_location:
                    self._receive(response, file, most_bytes if response.is_success else _REPLY_BYTES)
                    return response
            url = url.join(response.headers["location"])
        raise SyncError(self._about("too many redirects"))

    def _receive(self, response: httpx.Response, file: IO[bytes], most_bytes: int) -> None:
        length = response.headers.get("content-length", "")
        size = int(length) if length.isdecimal() else 0
        deadline = time.monotonic() + 5 * TIMEOUT_SECONDS
        file.seek(0)
        file.truncate()
        for chunk in response.iter_bytes():
            if max(size, file.tell() + len(chunk)) > most_bytes:
                raise LimitError("is over the size limit")
            if time.monotonic() > deadline:
                raise Overloaded(self._about(f"the reply for {response.url.path} is too slow"))
            file.write(chunk)
        file.seek(0)

    def _signed(self, url: httpx.URL) -> tuple[httpx.URL, dict[str, str]]:
        for name in self._secret_query:  # A redirect may repeat the query.
            url = url.copy_remove_param(name) if name in url.params else url
        if self._is_home(url):
            return url.copy_merge_params(
                self._secret_query
            ) if self._secret_query else url, self._secret_headers
        if any(secret in unquote(str(url)) for secret in self._secrets):
            raise SyncError(self._about(f"will not follow a link that gives the token to {url.host}"))
        return url, {}

    def _is_home(self, url: httpx.URL) -> bool:
        return any(
            (url.host, url.port) == (home.host, home.port) and url.scheme in (home.scheme, "https")
            for home in self._homes
        )

    def _text(self, body: bytes) -> str:
        return self.without_token(body.decode("utf-8-sig", "replace"))

    def without_token(self, text: str) -> str:
        return self._hide(text, shortest=8)  # A very short token would also match the text's own words.

    def _hide(self, text: str, shortest: int = 1) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "REDACTED")
        return text

    def _about(self, cause: str) -> str:
        text = redact(self._hide(f"{self._homes[0].netloc.decode()}: {cause}"))[0]
        return "".join(char if char.isprintable() else " " for char in text[:600])

    def _clean_log(self, record: logging.LogRecord) -> bool:
        record.msg = self._hide(record.getMessage())
        record.args = ()
        return True


def _json(body: str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _is_error(data: Any) -> bool:
    """Some Bugzillas report errors with status 200, as GraphQL does."""
    return isinstance(data, dict) and (data.get("error") is True or _is_rate_limit(data))


def _is_rate_limit(data: Any) -> bool:
    """GraphQL says so with status 200, and Mozilla's Bugzilla with status 400."""
    if not isinstance(data, dict):
        return False
    if data.get("error") is True:
        return "rate limit" in str(data.get("message")).lower()
    errors = data.get("errors")
    return isinstance(errors, list) and "RATE_LIMIT" in str(errors)


def _explanation(data: Any, response: httpx.Response) -> str:
    if isinstance(data, dict) and (
        said := data.get("message") or data.get("errorMessages") or data.get("errors") or data.get("error")
    ):
        return (" ".join(map(str, said)) if isinstance(said, list) else str(said)).rstrip(".")
    return "the reply is not JSON (a login page?)" if response.is_success else response.reason_phrase


def asked_wait(headers: httpx.Headers, limit_is_spent: bool) -> float | None:
    """Seconds until the server wants the next request, if it says."""
    now = _moment(headers.get("date", "")) or time.time()
    retry_after = headers.get("retry-after", "").strip()
    if retry_after.replace(".", "", 1).isdecimal():
        # Jira Data Center sends 0 with any reply, even one that refuses. That asks for nothing.
        if seconds := float(retry_after):
            return seconds
        retry_after = ""
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
    until = _moment(retry_after) or (limit_is_spent and _moment(reset))
    return max(until - now, 0) + 1 if until else None


def _moment(text: str) -> float | None:
    """Epoch seconds, from any of the three ways that headers write a time."""
    if text.isdecimal():
        return float(text)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            return (as_utc(parse(text)) or datetime.now(UTC)).timestamp()
    return None
