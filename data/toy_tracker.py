"""Three invented issues behind a little of GitHub's API, to try `bugkb bot` on: python toy_tracker.py [PORT]

It listens on this machine only, and forgets its comments when it ends.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

ERROR = 'level=error msg="cannot attach volume {}: the ledger of mount leases is sealed by an older keeper"'
REPORTS = {
    1: ("Volumes stay detached after the lease keeper is upgraded", ERROR.format("pv-4411")),
    2: ("The export drops the last row", "A table of ten rows gives a CSV file of nine."),
    3: ("Volumes stay detached after upgrading the lease keeper", ERROR.format("pv-9023")),
}
COMMENTS = {1: [{"id": 1, "body": "Workaround: restart the lease keeper on each node."}], 2: [], 3: []}


class Tracker(BaseHTTPRequestHandler):
    def answer(self):
        route = re.fullmatch(
            r"/api/v3/repos/acme/store/issues(?:/([123]))?(/comments(?:/(\d+))?)?", self.path.split("?")[0]
        )
        status, reply = (200, self.reply(*route.groups())) if route else (404, {"message": "Not Found"})
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer

    def reply(self, number, comments, comment_id):
        held = [comment for thread in COMMENTS.values() for comment in thread]
        if self.command == "GET":
            if comments:
                numbers = [int(number)] if number else COMMENTS
                return [self.comment(each, comment) for each in numbers for comment in COMMENTS[each]]
            return self.issue(int(number)) if number else [self.issue(each) for each in REPORTS]
        if not comment_id:
            held.append({"id": len(held) + 1})
            COMMENTS[int(number)].append(held[-1])
        comment = next(each for each in held if each["id"] == int(comment_id or len(held)))
        comment.update(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        return comment

    def comment(self, number, comment):
        address = f"http://{self.headers['Host']}/api/v3/repos/acme/store/issues/{number}"
        return {**comment, "issue_url": address, "updated_at": self.issue(number)["updated_at"]}

    def issue(self, number):
        time = f"2025-03-0{number}T09:00:00Z"
        return {
            "number": number,
            "html_url": f"http://{self.headers['Host']}/acme/store/issues/{number}",
            "title": REPORTS[number][0],
            "body": REPORTS[number][1],
            "state": "open",
            "comments": len(COMMENTS[number]),
            "created_at": time,
            "updated_at": time,
        }


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8002), Tracker) as server:
        print(f"http://127.0.0.1:{server.server_port}/acme/store/issues", flush=True)
        server.serve_forever()
