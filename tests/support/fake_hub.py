"""A fake Hugging Face Hub, on loopback: repositories, commits, branches and privacy.

It takes every file as a regular upload, so LFS and Xet are not exercised.
"""

import base64
import json
import re
from dataclasses import dataclass, field
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

USER = "your-name"
FREE_USER = "free-account"  # can create Gradio Spaces only on ZeroGPU
TOKEN = "hf_fakeTokenOfTheTests"


@dataclass
class Repository:
    private: bool
    sdk: str | None = None
    hardware: str | None = None
    protected: bool = False  # a Space with private code and a public app
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})
    branches: dict = field(default_factory=lambda: {"main": "0" * 40})

    @property
    def files(self):
        return self.commits[self.branches["main"]]

    @property
    def uploads(self):
        return len(self.commits) - 1

    def commit(self, files, branch="main", deleted=()):
        sha = sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        previous = self.commits[self.branches[branch]]
        self.commits[sha] = {path: data for path, data in previous.items() if path not in deleted} | files
        self.branches[branch] = sha
        return sha


class FakeHubServer(ThreadingHTTPServer):
    """``repositories`` maps ``owner/name`` and ``spaces/owner/name`` to each `Repository`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.requests = {}, []

    def add(self, repo_id, directory, *, private=False):
        """Put a directory on the Hub without any client. Returns the commit."""
        repository = self.repositories.setdefault(repo_id, Repository(private))
        return repository.commit(read_files(directory))


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


def build_tree_entry(path, data):
    return {"type": "file", "path": path, "size": len(data), "oid": sha1(data).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        path = unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        self.server.requests.append(path)
        if path == "/api/validate-yaml":
            return self.reply(200, {})
        if self.command == "POST" and not signed_in:
            return self.reply(401, {"error": "Invalid credentials"})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = re.fullmatch(r"/(?:api/)?(?:models/)?((?:spaces/)?[^/]+/[^/]+)/?([^/]*)/?([^/]*)/?(.*)", path)
        repo_id, action, revision, name = match.groups() if match else [""] * 4
        repository = self.server.repositories.get(repo_id)
        if not repository or (repository.private and not signed_in):
            return self.reply(404, X_Error_Code="RepoNotFound")
        if action == "branch":
            repository.branches.setdefault(revision, repository.branches["main"])
            return self.reply(200, {})
        if (sha := repository.branches.get(revision or "main", revision)) not in repository.commits:
            return self.reply(404, X_Error_Code="RevisionNotFound")
        if self.command == "POST":
            return self.write(repo_id, action, revision, body)
        return self.read(repo_id, action, sha, name)

    do_GET = do_HEAD = do_POST = route  # noqa: N815 (http.server looks these names up)

    def create(self, request):
        owner = request["organization"] or USER
        repo_id = f"{'spaces/' * (request.get('type') == 'space')}{owner}/{request['name']}"
        status = 409 if repo_id in self.server.repositories else 200
        if owner == FREE_USER and request.get("sdk") and request.get("hardware") != "zero-a10g":
            return self.reply(402, {"error": "Payment required"})
        repository = Repository(
            request.get("visibility") == "private", request.get("sdk"), request.get("hardware")
        )
        self.server.repositories.setdefault(repo_id, repository)
        self.reply(status, {"url": f"{self.server.url}/{repo_id}"})

    def write(self, repo_id, action, branch, body):
        if action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply(200, {"files": [file | mode for file in json.loads(body)["files"]]})
        lines = [json.loads(line) for line in body.splitlines()]
        files = [line["value"] for line in lines if line["key"] == "file"]
        deleted = [line["value"]["path"] for line in lines if line["key"] == "deletedFile"]
        added = {file["path"]: base64.b64decode(file["content"]) for file in files}
        sha = self.server.repositories[repo_id].commit(added, branch, deleted)
        self.reply(200, {"commitUrl": f"{self.server.url}/{repo_id}/commit/{sha}", "commitOid": sha})

    def read(self, repo_id, action, sha, name):
        repository = self.server.repositories[repo_id]
        files = repository.commits[sha]
        if action in ("", "revision"):
            info = {"id": repo_id.removeprefix("spaces/"), "sha": sha, "private": repository.private}
            visibility = (
                "protected" if repository.protected else "private" if repository.private else "public"
            )
            info["visibility"] = visibility
            return self.reply(200, info | {"siblings": [{"rfilename": path} for path in files]})
        if action == "resolve" and name in files:
            return self.reply(200, files[name], ETag=f'"{sha1(files[name]).hexdigest()}"', X_Repo_Commit=sha)
        if action == "tree" and ((inside := [path for path in files if path.startswith(name)]) or not name):
            return self.reply(200, [build_tree_entry(path, files[path]) for path in inside])
        self.reply(404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha)
