"""As much of the Hub's HTTP API as uploading and loading a model need, in memory and on the loopback address."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_loopback"


@dataclass
class Repository:
    private: bool
    branches: dict = field(default_factory=lambda: {"main": {}})

    def commit_of(self, branch):
        return hashlib.sha1(b"".join([branch.encode(), *self.branches[branch].values()])).hexdigest()

    def branch_at(self, revision):
        return next((branch for branch in self.branches if revision in (branch, self.commit_of(branch))), None)


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.large_files = {}, {}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content, headers = (*self.route(unquote(urlsplit(self.path).path), body), {})[:3]
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def route(self, path, body):
        hub, signed_in = self.server, self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "PUT":
            hub.large_files[path.strip("/")] = body
            return 200, {}
        if self.command == "POST" and not signed_in:
            return 401, {"error": "Invalid username or password."}
        if path == "/api/validate-yaml":
            return 200, {}
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization'] or 'me'}/{asked['name']}"
            status = 409 if name in hub.repositories else 200
            hub.repositories.setdefault(
                name, Repository(bool(asked.get("private")) or asked.get("visibility") == "private")
            )
            return status, {"url": f"{hub.url}/{name}"}
        match = re.fullmatch(r"(?:/api/models)?/([\w-]+/[\w-]+)(?:\.git)?(?:/(\w+)/([^/]+)/?(.*))?", path)
        repository = match and hub.repositories.get(match[1])
        if not repository or (repository.private and not signed_in):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        return self.in_repository(repository, *match.groups(), body)

    def in_repository(self, repository, name, action, revision, file, body):
        hub = self.server
        if action == "info":
            upload = [
                blob | {"actions": {"upload": {"href": f"{hub.url}/{blob['oid']}"}}}
                for blob in json.loads(body)["objects"]
            ]
            return 200, {"objects": upload}
        if action == "branch":
            repository.branches.setdefault(revision, dict(repository.branches["main"]))
            return 200, {}
        if (branch := repository.branch_at(revision or "main")) is None:
            return 404, {}, {"X-Error-Code": "RevisionNotFound"}
        files, commit = repository.branches[branch], repository.commit_of(branch)
        if action == "preupload":
            modes = {
                entry["path"]: "lfs" if entry["path"].endswith("safetensors") else "regular"
                for entry in json.loads(body)["files"]
            }
            return 200, {
                "files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]
            }
        if action == "commit":
            for operation in list(map(json.loads, body.splitlines()))[1:]:
                value = operation["value"]
                if operation["key"] == "deletedFile":
                    del files[value["path"]]
                elif operation["key"] == "lfsFile":
                    files[value["path"]] = hub.large_files[value["oid"]]
                else:
                    files[value["path"]] = base64.b64decode(value["content"])
            return 200, {"commitUrl": f"{hub.url}/{name}/commit/{commit}", "commitOid": repository.commit_of(branch)}
        if action in (None, "revision"):
            return 200, {
                "id": name,
                "sha": commit,
                "private": repository.private,
                "siblings": [{"rfilename": path} for path in files],
            }
        if action == "tree" and not file:
            return 200, [{"type": "file", "path": path, "size": len(files[path]), "oid": commit} for path in files]
        if action == "resolve" and file in files:
            return 200, files[file], {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(files[file]).hexdigest()}"'}
        return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
