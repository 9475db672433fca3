"""A stand-in for Hugging Face on loopback, which serves folders and remembers what was asked."""

import json
import re
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.latest = {}, {}
        self.requests, self.downloads = [], []
        self.refused = set()

    def publish(self, name, folder):
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        self.latest[name] = sha1(b"".join(files.values())).hexdigest()
        self.commits[self.latest[name]] = files
        return self.latest[name]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        pattern = r"(?:/api/models)?/((?:[\w-]+/)??[\w-]+)(?:/(revision|tree|resolve)/(\w+)/?(.*))?"
        name, action, commit, file = re.fullmatch(pattern, path).groups()
        if name not in hub.latest:
            return self._reply(404, b"", {"X-Error-Code": "RepoNotFound"})
        commit = hub.latest[name] if commit in (None, "main") else commit
        if commit not in hub.commits:
            return self._reply(404, b"", {"X-Error-Code": "RevisionNotFound"})
        files = hub.commits[commit]
        if action == "tree":
            listing = [
                {"type": "file", "path": file, "size": len(data), "oid": sha1(data).hexdigest()}
                for file, data in files.items()
            ]
            return self._reply(200, json.dumps(listing).encode())
        if action != "resolve":
            return self._reply(200, json.dumps({"id": name, "sha": commit}).encode())
        if file in hub.refused:
            return self._reply(400, b"")
        if self.command == "GET":
            hub.downloads.append(file)
        headers = {"X-Repo-Commit": commit, "ETag": sha1(files[file]).hexdigest()}
        return self._reply(200, files[file], headers)

    do_HEAD = do_GET  # noqa: N815

    def _reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
