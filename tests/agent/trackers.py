"""Loopback trackers that hold issues and take comments, by the routes that each service documents."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from kb import Bug

BOT, TOKEN, PAGE = "bugkb-bot", "a-token-for-tests", 2


class Tracker:
    def __init__(self):
        self.issues, self.comments, self.writes = {}, [], []
        self.fail_after_writing = False
        tracker = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                address, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
                body, query = json.loads(self.rfile.read(size) or "null"), dict(parse_qsl(address.query))
                self.status, self.links = 200, None
                if self.command != "GET" and TOKEN not in f"{self.headers}{query}":
                    self.status, reply = 401, {"message": "Requires authentication"}
                elif (reply := tracker.route(self, f"{self.command} {address.path}", query, body)) is None:
                    self.status, reply = 404, {"error": True, "code": 32614, "message": "Not Found"}
                elif self.command != "GET":
                    tracker.writes.append((self.command, address.path, body))
                    self.status = 502 if tracker.fail_after_writing else self.status
                self.send_response(self.status)
                if self.links:
                    self.send_header("Link", self.links)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    name = property(lambda self: self.host)

    def id(self, number):
        return str(number)

    def file(self, number, title, text, **fields):
        """Opens an issue, and gives it as the base would hold it."""
        created = f"2025-03-{number:02}T09:00:00Z"
        self.issues[number] = title, text, created
        known = {"tracker": self.name, "id": self.id(number), "url": self.url(number), "created": created}
        return Bug(**known | {"title": title, "description": text, "status": "NEW"} | fields)

    def say(self, number, text, author=BOT):
        self.comments.append({"id": 100 + len(self.comments), "on": number, "text": text, "by": author})
        return self.comments[-1]

    def on(self, number):
        return [comment for comment in self.comments if comment["on"] == int(number)]

    def change(self, comment_id, text):
        (comment,) = [comment for comment in self.comments if comment["id"] == int(comment_id)]
        comment["text"] = text
        return comment


class GitHub(Tracker):
    is_workflow = False
    name = property(lambda self: f"{self.host}/acme/store")

    def url(self, number):
        return f"http://{self.name}/issues/{number}"

    def route(self, request, line, query, body):
        line = line.replace("/api/v3/repos/acme/store/issues", "")
        if line == "GET /api/v3/user":
            request.status = 403 if self.is_workflow else 200
            return (
                {"message": "Resource not accessible by integration"} if self.is_workflow else {"login": BOT}
            )
        if (found := re.fullmatch(r"GET /(\d+)", line)) and (number := int(found[1])) in self.issues:
            title, text, created = self.issues[number]
            issue = {"number": number, "title": title, "body": text, "state": "open", "created_at": created}
            return issue | {"html_url": self.url(number), "comments": len(self.on(number))}
        if found := re.fullmatch(r"GET /(\d+)/comments", line):
            start, held = int(query.get("after", 0)), self.on(found[1])
            if held[start + PAGE :]:
                request.links = (
                    f'<http://{self.host}{request.path.split("?")[0]}?after={start + PAGE}>; rel="next"'
                )
            return [self._comment(comment) for comment in held[start : start + PAGE]]
        if found := re.fullmatch(r"POST /(\d+)/comments", line):
            request.status = 201
            return self._comment(self.say(int(found[1]), body["body"]))
        if found := re.fullmatch(r"PATCH /comments/(\d+)", line):
            return self._comment(self.change(found[1], body["body"]))
        return None

    def _comment(self, comment):
        user = {
            "login": comment["by"],
            "type": "Bot" if self.is_workflow and comment["by"] == BOT else "User",
        }
        return {"id": comment["id"], "body": comment["text"], "user": user}


class Jira(Tracker):
    def id(self, number):
        return f"STORE-{number}"

    def url(self, number):
        return f"http://{self.host}/browse/STORE-{number}"

    def route(self, request, line, query, body):
        line = line.replace("/rest/api/2", "")
        if line == "GET /myself":
            return {"accountId": BOT}
        if (found := re.fullmatch(r"GET /issue/STORE-(\d+)", line)) and (
            number := int(found[1])
        ) in self.issues:
            fields = dict(zip(("summary", "description", "created"), self.issues[number], strict=True))
            return {"id": str(9000 + number), "key": self.id(number), "fields": fields}
        if found := re.fullmatch(r"GET /issue/STORE-(\d+)/comment", line):
            start, held = int(query.get("startAt", 0)), self.on(found[1])
            return {
                "startAt": start,
                "total": len(held),
                "comments": [*map(self._comment, held[start : start + PAGE])],
            }
        if found := re.fullmatch(r"POST /issue/STORE-(\d+)/comment", line):
            request.status = 201
            return self._comment(self.say(int(found[1]), body["body"]))
        if found := re.fullmatch(r"PUT /issue/STORE-\d+/comment/(\d+)", line):
            return self._comment(self.change(found[1], body["body"]))
        return None

    def _comment(self, comment):
        text = comment["text"].replace("\n", "\r\n")
        return {"id": str(comment["id"]), "body": text, "author": {"accountId": comment["by"]}}


class Bugzilla(Tracker):
    can_edit = may_edit = shows_description = True
    has_whoami = False
    """Mozilla's has it. Bugzilla 5.0 and 5.2 do not."""

    def url(self, number):
        return f"http://{self.host}/show_bug.cgi?id={number}"

    def route(self, request, line, query, body):
        if line == "GET /rest/version":
            return {"version": "5.2"}
        if line == "GET /rest/whoami" and self.has_whoami:
            return {"name": BOT}
        if line == "GET /rest/user":
            own = {"saved_searches": [], "saved_reports": []} if query["names"] == BOT else {}
            return {"users": [{"name": query["names"], "groups": [], **own}]}
        if line.startswith("PUT ") and not self.may_edit:
            request.status = 401
            return {"error": True, "code": 304, "message": "You are not authorized to edit comments."}
        if line == "GET /rest/bug":  # A search finds nothing where asking for the bug itself is refused.
            return self.route(request, f"{line}/{query['id']}", query, body) or {"bugs": []}
        if found := re.fullmatch(r"GET /rest/bug/(\d+)/attachment", line):
            return {"bugs": {found[1]: []}}
        if (found := re.fullmatch(r"GET /rest/bug/(\d+)(/comment)?", line)) and int(found[1]) in self.issues:
            title, text, created = self.issues[int(found[1])]
            if not found[2]:
                return {
                    "bugs": [
                        {"id": int(found[1]), "summary": title, "status": "NEW", "creation_time": created}
                    ]
                }
            thread = enumerate([{"id": 1, "text": text, "by": "ada"}, *self.on(found[1])])
            comments = [{"id": c["id"], "count": n, "text": c["text"], "creator": c["by"]} for n, c in thread]
            shown = comments if self.shows_description else comments[1:]
            return {"bugs": {found[1]: {"comments": shown}}, "comments": {}}
        if found := re.fullmatch(r"POST /rest/bug/(\d+)/comment", line):
            request.status = 201
            return {"id": self.say(int(found[1]), body["comment"])["id"]}
        if (found := re.fullmatch(r"PUT /rest/editcomments/comment/(\d+)", line)) and self.can_edit:
            return {"text": self.change(found[1], body["new_comment"])["text"]}
        return None
