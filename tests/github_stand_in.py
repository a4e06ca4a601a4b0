"""One repository with one issue, served on loopback as GitHub's API would, with faults on demand."""

import contextlib
import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

BOT = "github-actions[bot]"
WHEN = {"created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z"}
SITE = "https://example.org/"
PAGE = 2


def user(login):
    links = "avatar html followers following gists starred subscriptions organizations repos events received_events"
    fields = {"login": login, "id": 1, "node_id": "U", "gravatar_id": "", "url": SITE, "site_admin": False}
    return fields | {f"{name}_url": SITE for name in links.split()} | {"type": "Bot" if "[bot]" in login else "User"}


def issue(number, body, title="It crashes", **more):
    fields = {"id": 9000 + number, "node_id": "I", "number": number, "title": title, "body": body, "state": "open"}
    fields |= {"user": user("reporter"), "labels": [], "locked": False, "comments": 0, "author_association": "NONE"}
    fields |= {f"{name}url": SITE for name in ("", "labels_", "comments_", "events_", "html_")}
    return fields | WHEN | dict.fromkeys(["assignee", "milestone", "closed_at"]) | {"repository_url": SITE} | more


def comment(number, login, body):
    fields = {"id": 2**40 + number, "node_id": "C", "body": body, "user": user(login), "author_association": "NONE"}
    return fields | WHEN | dict.fromkeys(["url", "html_url", "issue_url"], SITE)


@contextlib.contextmanager
def serving(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class StandIn:
    """`faults` holds (method, reply) pairs, each used once. A reply is (status, headers, body), or one of two words:

    "lost" drops a request unanswered, and "unanswered" carries it out first.
    """

    def __init__(self):
        self.issues, self.comments, self.faults, self.requests = [], [], [], []
        self.acts_as, self.renamed, self.address = BOT, False, ""
        self.events, self.numbers, self.lock = [], itertools.count(), threading.Lock()
        self.before = lambda method, path: None  # called as each request arrives, and may hold it back

    @property
    def writes(self):
        return [(method, path) for method, path, _ in self.requests if method != "GET"]

    def add_comment(self, login, body):
        self.comments.append(comment(next(self.numbers), login, body))
        return self.comments[-1]

    def relabel(self, login, event, name):
        """`event` is "labeled" or "unlabeled"."""
        others = [each for each in self.issues[0]["labels"] if each != name]
        self.issues[0]["labels"] = [*others, name] if event == "labeled" else others
        self.events.append({"id": next(self.numbers), "event": event, "actor": user(login), "label": {"name": name}})

    def reply(self, method, address, body):
        url = urlsplit(address)
        path = url.path.removeprefix("/api/v3")
        if path == "/user":
            return (403, {}, {"message": "Not accessible"}) if self.acts_as == BOT else (200, {}, user(self.acts_as))
        if self.renamed and path.startswith("/repos/"):
            return 301, {"Location": self.address + re.sub("/repos/o/r", "/repositories/7", path)}, {"message": "Moved"}
        path = re.sub("^/repos/o/r/issues|^/repositories/7/issues", "", path)
        if method == "GET" and re.fullmatch(r"(/\d+/(comments|events))?", path):
            items = {"": self.issues, "comments": self.comments, "events": self.events}[path.rpartition("/")[2]]
            start = int(parse_qs(url.query).get("after", ["0"])[0])
            link = f'<{self.address}/repositories/7/issues{path}?after={start + PAGE}>; rel="next"'
            return 200, {"Link": link} if start + PAGE < len(items) else {}, items[start : start + PAGE]
        if path.startswith("/comments/"):
            found = next((each for each in self.comments if path == f"/comments/{each['id']}"), None)
            if not found:
                return 404, {}, {"message": "Not Found"}
            if method == "DELETE":
                self.comments.remove(found)
                return 204, {}, None
            found["body"] = body["body"]
            return 200, {}, found
        if path.endswith("/comments"):
            if len(body["body"]) > 65536:
                return 422, {}, {"message": "Body is too long (maximum is 65536 characters)"}
            return 201, {}, self.add_comment(self.acts_as, body["body"])
        if path.endswith("/labels"):
            self.relabel(self.acts_as, "labeled", *body["labels"])
            return 200, {}, []
        if "/labels/" in path:
            self.relabel(self.acts_as, "unlabeled", unquote(path.rpartition("/")[2]))
            return 200, {}, []
        return (200, {}, self.issues[0]) if path == "/1" else (404, {}, {"message": "Not Found"})

    def handler(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                stand_in.requests.append((self.command, self.path, self.headers.get("Authorization")))
                due = stand_in.faults and stand_in.faults[0][0] == self.command
                fault = stand_in.faults.pop(0)[1] if due else None
                stand_in.before(self.command, self.path)
                with stand_in.lock:
                    reply = stand_in.reply(self.command, self.path, body) if fault in (None, "unanswered") else fault
                if fault in ("lost", "unanswered"):
                    self.rfile.read(1)  # until the client gives up
                    return
                status, headers, content = reply
                data = b"" if content is None else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(data)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PATCH = do_DELETE = handle_any

            def log_message(self, *_):
                pass

        return Handler
