"""A stand-in for the Hub on loopback, with just the calls that pushing and loading a model make."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}  # for each repository, the files of each commit
        self.private = set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path, hub = urlsplit(self.path).path, self.server
        if path == "/api/repos/create":
            request = json.loads(body)
            repo = f"{request.get('organization') or 'me'}/{request['name']}"
            hub.commits.setdefault(repo, [])
            if request.get("private") or request.get("visibility") == "private":
                hub.private.add(repo)
            self._reply({"url": f"{hub.url}/{repo}"})
        elif "/preupload/" in path:
            files = json.loads(body)["files"]
            self._reply({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        elif match := re.fullmatch("/api/models/(.+)/commit/main", path):
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            hub.commits[match[1]].append({file["path"]: base64.b64decode(file["content"]) for file in files})
            sha = self._sha(match[1])
            self._reply({"commitUrl": f"{hub.url}/{match[1]}/commit/{sha}", "commitOid": sha})
        else:
            self._reply({})

    def do_GET(self):
        match = re.fullmatch(
            r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", unquote(urlsplit(self.path).path)
        )
        repo, verb, name = match.groups() if match else (None, None, None)
        if repo not in self.server.commits:
            return self._reply({}, 404, {"X-Error-Code": "RepoNotFound"})
        files = {path: content for commit in self.server.commits[repo] for path, content in commit.items()}
        digests = {path: hashlib.sha1(content).hexdigest() for path, content in files.items()}
        headers = {"X-Repo-Commit": self._sha(repo)}
        if verb in (None, "revision"):
            return self._reply(
                {"id": repo, "sha": self._sha(repo), "siblings": [{"rfilename": path} for path in files]}
            )
        if verb == "tree" and not name:
            return self._reply([{"type": "file", "path": p, "size": len(files[p]), "oid": digests[p]} for p in files])
        if verb == "resolve" and name in files:
            return self._reply(files[name], 200, headers | {"ETag": digests[name]})
        return self._reply({}, 404, headers | {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def _sha(self, repo):
        return f"{len(self.server.commits[repo]):040x}"

    def _reply(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
