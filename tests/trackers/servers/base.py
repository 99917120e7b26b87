import json
import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

START = datetime(2024, 3, 1, tzinfo=UTC)
HANG_UP = object()


def at(minute):
    return START + timedelta(minutes=minute)


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Request:
    target: str
    headers: dict
    method: str = "GET"
    json: object = None

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query)

    def all(self, name):
        return self.query.get(name, [])

    def get(self, name, default=None):
        return next(iter(self.all(name)), default)


class _Http(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may stop reading.
            super().handle_error(request, client_address)


class Server:
    """Answers with (status, body[, headers]). `intercept(request)` may answer first, or return HANG_UP.

    Items in `forbidden` are listed, but refused when asked for by number.
    """

    def __init__(self, *, token=None, page_size=20, prefix=""):
        self.token, self.page_size, self.prefix = token, page_size, prefix
        self.items, self.requests, self.forbidden, self.files = {}, [], set(), {}
        self.intercept = lambda request: None

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                headers = {name.lower(): value for name, value in self.headers.items()}
                sent = self.rfile.read(int(headers.get("content-length", 0)))
                request = Request(self.path, headers, self.command, json.loads(sent) if sent else None)
                server.requests.append(request)
                reply = server.intercept(request) or server.answer(request)
                if reply is HANG_UP:
                    return
                status, body, headers = (*reply, {})[:3]
                if not isinstance(body, bytes):
                    body = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    if value is not None:
                        self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_PUT = do_PATCH = do_GET

            def log_message(self, *_):
                pass

        self._http = _Http(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.url = f"http://{self.host}{self.prefix}"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    @property
    def address(self):
        """As a browser shows it."""
        return self.url + self.browser_path

    def add(self, number, minute=0, *, title=None, text="It fails.", comments=(), **extra):
        """Add or replace an item. `extra` goes into its JSON as it is."""
        title = title or f"Failure {number}"
        self.items[number] = {
            "number": number,
            "changed": at(minute),
            "title": title,
            "text": text,
            "comments": list(comments),
            "extra": extra,
        }

    def attach(self, number, name, content, media_type="text/plain", **extra):
        """Give an item a file, and return the file's number."""
        file = {
            "id": len(self.files) + 1,
            "bug": number,
            "name": name,
            "content": content,
            "type": media_type,
        }
        self.files[file["id"]] = file | {"extra": extra}
        return file["id"]

    def files_of(self, number):
        return [file for file in self.files.values() if file["bug"] == number]

    def changed_since(self, moment):
        found = [item for item in self.items.values() if item["changed"] >= moment]
        return sorted(found, key=lambda item: (item["changed"], item["number"]))

    def slice(self, request, rows, default_size):
        """One numbered page of the rows, and a Link header to the next."""
        number, size = (
            int(request.get("page", 1)),
            min(int(request.get("per_page", default_size)), self.page_size),
        )
        query = urlencode(request.query | {"page": [number + 1]}, doseq=True)
        link = {"Link": f'<http://{self.host}{request.path}?{query}>; rel="next"'}
        return rows[(number - 1) * size : number * size], link if number * size < len(rows) else {}

    def answer(self, request):
        reply = request.path.startswith(self.prefix) and self.route(request.path[len(self.prefix) :], request)
        return reply or (404, "<html>Not found</html>")

    def route(self, path, request):
        return None
