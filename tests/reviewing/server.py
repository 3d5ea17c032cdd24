"""A local server for one pull request, which enforces the rules that GitHub documents for its REST API."""

import json
import os
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.reporting.samples import git

TOKEN = "ghs_notARealToken"
PULL = "/api/v3/repos/team/project/pulls/7"
BODY_LIMIT = 65_536


class GitHub(HTTPServer):
    """`faults` are (status, headers, message, is_stored) answers, used up by the next writes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.link_root = self.url
        self.lists = {"files": [], "comments": [], "reviews": []}
        self.head = None
        self.faults = []
        self.requests = []

    def push(self, base="main"):
        """Make the repository in the working directory the pull request."""
        self.head = git("rev-parse", "HEAD").decode().strip()
        names = os.fsdecode(git("diff", "--name-only", "-z", "--diff-filter=d", f"{base}...HEAD")).split(
            "\0"
        )[:-1]
        self.lists["files"] = [
            {
                "filename": name,
                "sha": git("rev-parse", f"HEAD:{name}").decode().strip(),
                "patch": "@@"
                + git("diff", f"{base}...HEAD", "--", name).decode("latin-1").partition("\n@@")[2],
            }
            for name in names
        ]

    def fault_in(self, review):
        if review.get("event") != "COMMENT" or not review.get("body") or review.get("commit_id") != self.head:
            return "A COMMENT review needs a body and a commit of the pull request"
        if any(len(item["body"]) > BODY_LIMIT for item in [review, *review["comments"]]):
            return "Body is too long"
        for comment in review["comments"]:
            first, last = comment.get("start_line", comment["line"]), comment["line"]
            if "start_line" in comment and (first >= last or comment.get("start_side") != "RIGHT"):
                return "The start line must precede the end line"
            patch = "".join(
                file["patch"] for file in self.lists["files"] if file["filename"] == comment["path"]
            )
            hunks = [
                (int(at), int(size or 1)) for at, size in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", patch)
            ]
            if comment["side"] != "RIGHT" or not any(at <= first <= last < at + size for at, size in hunks):
                return "The lines must be part of one hunk of the diff"
        return None


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, data, headers=()):
        self.server.requests.append((self.command, self.path, status))
        body = json.dumps(data).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def is_admitted(self):
        if self.headers["Authorization"] not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
            self.answer(401, {"message": f"Bad credentials: {self.headers['Authorization']}"})
        elif not re.fullmatch(f"{PULL}(/files|/comments|/reviews)?", urlsplit(self.path).path):
            self.answer(404, {"message": "Not Found"})
        else:
            return True
        return False

    def do_GET(self):
        if not self.is_admitted():
            return
        url = urlsplit(self.path)
        if url.path == PULL:
            self.answer(200, {"head": {"sha": self.server.head}})
            return
        query = dict(parse_qsl(url.query))
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        items = self.server.lists[url.path.rpartition("/")[2]][:3000]
        link = f'<{self.server.link_root}{url.path}?per_page={size}&page={page + 1}>; rel="next"'
        self.answer(
            200, items[(page - 1) * size : page * size], {"Link": link} if page * size < len(items) else {}
        )

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.is_admitted():
            return
        status, headers, message, is_stored = (
            self.server.faults.pop(0) if self.server.faults else (200, {}, "", True)
        )
        if is_stored and (fault := self.server.fault_in(review)):
            status, message = 422, fault
        elif is_stored:
            self.server.lists["reviews"].append({"body": review["body"]})
            self.server.lists["comments"] += review["comments"]
        self.answer(status, {"message": message}, headers)


def accept(comment, text):
    """`text` after a click on the comment's suggestion, or None if it has none."""
    found = re.search(r"^(```+)suggestion\n(.*?)^\1`*$", comment["body"], re.MULTILINE | re.DOTALL)
    if found is None:
        return None
    lines = text.splitlines(keepends=True)
    return "".join(
        [*lines[: comment.get("start_line", comment["line"]) - 1], found[2], *lines[comment["line"] :]]
    )
