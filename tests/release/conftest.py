"""Real repositories with bare remotes, and a GitHub on loopback."""

import hashlib
import json
import os
import re
import shutil
import threading
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest
from click.testing import CliRunner

from plugfam.cli import main
from plugfam.live.errors import HostError
from plugfam.packagers.npm import command as npm
from plugfam.release import Output, bump, run
from plugfam.release.lookup import find_package
from plugfam.release.plan import Request
from plugfam.rules import examples
from plugfam.surface.version import tag
from plugfam.workspace import git
from plugfam.workspace.discovery import discover

TOKEN = "a-token-for-the-loopback-github"
# The last three only save time: no wait for the disk, and no housekeeping after each commit and push.
GIT_CONFIG = """[user]
name = A
email = a@example.com
[init]
defaultBranch = main
[core]
fsync = none
[maintenance]
auto = false
[receive]
autogc = false
"""
CHANGELOG = """# Changelog

## [Unreleased]

### Fixed

- The [guide](docs/guide.md) loads.

## [1.0.0] - 2020-01-01

- First.
"""


def package(name, prefix, **keys):
    manifest = {"name": f"@me/{name}", "version": "1.0.0", "repository": "github:me/family", "main": "index.js"}
    return {
        "package.json": json.dumps(manifest | keys, indent=2) + "\n",
        "index.js": f"export default '{name}'\n",
        "README.md": f"# {name}\n\n`npm install github:me/family#{prefix}1.0.0`\n\n## Known limits\n\n- Linux only.\n",
        "CHANGELOG.md": CHANGELOG,
        "docs/guide.md": "# Guide\n",
    }


def family():
    b = {"devDependencies": {"@me/a": "^1.0.0"}}
    locked = {"packages/a": {"version": "1.0.0"}, "packages/b": {"version": "1.0.0", **b}}
    members = {"a": package("a", "a-v"), "b": package("b", "b-v", **b)}
    members["zero"] = {"plugin.yaml": "name: zero\ntitle: Zero\ndescription: None.\nversion: 1.0.0\n"}
    members["zero"] |= {"CHANGELOG.md": CHANGELOG, "tests/test_it.py": "", "docs/guide.md": "# Guide\n"}
    return {
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"], "repository": "me/family"}),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": locked}, indent=2),
        "README.md": "Add `github:me/family#a-v1.0.0` or `github:me/family#b-v1.0.0`.\n",
        **{f"packages/{name}/{path}": text for name, files in members.items() for path, text in files.items()},
    }


class Repo:
    def __init__(self, path):
        self.path, self.remote = path, path.parent / "remote.git"

    @classmethod
    def create(cls, folder, files):
        repo = cls(folder / "my repo")
        git.run("init", "--bare", "--template=", repo.remote, cwd=folder)
        git.run("init", "--template=", repo.path, cwd=folder)
        repo.git("remote", "add", "origin", repo.remote.as_uri())
        repo.commit(files)
        repo.git("push", "--set-upstream", "origin", "main")
        return repo

    def clone(self, name, *options):
        self.git("clone", "--template=", *options, self.remote.as_uri(), self.path.parent / name)
        return Repo(self.path.parent / name)

    def git(self, *args):
        return git.run(*args, cwd=self.path)

    def there(self, *args):
        return git.run(*args, cwd=self.remote)

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def write(self, files):
        examples.write(self.path, files)

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Change")

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.commit({path: self.read(path).replace(old, new, 1)})

    def hook(self, name, script, *, remote=False):
        file = (self.remote if remote else self.path / ".git") / "hooks" / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(f"#!/bin/sh\n{script}\n".encode())
        file.chmod(0o755)
        return file

    def snapshot(self):
        """Every byte here and on the remote: files, index, refs and objects."""
        return {it: it.read_bytes() for top in (self.path, self.remote) for it in top.rglob("*") if it.is_file()}

    def run(self, *args, status=0):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.path)
            result = CliRunner().invoke(main, list(map(str, args)))
        assert result.exit_code == status, result.output
        assert TOKEN not in result.output
        return result.output

    def release(self, *args, status=0):
        return self.run("release", *args, status=status)

    def refused(self, *args):
        before = self.snapshot()
        said = self.run(*args, status=1)
        assert self.snapshot() == before
        return said


@pytest.fixture(autouse=True)
def _own_environment(tmp_path_factory, monkeypatch):
    config = tmp_path_factory.mktemp("home") / "gitconfig"
    config.write_text(GIT_CONFIG)
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_", "GIT_AUTHOR", "GIT_COMMITTER"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))


@pytest.fixture(autouse=True)
def _no_host_unless_live(request, monkeypatch):
    """Only a test that is marked `live` gets a host. For any other, it is as if there were no network and no cache."""

    def fail(*_, **__):
        raise HostError("there is no network")

    if not request.node.get_closest_marker("live"):
        monkeypatch.setattr("plugfam.live.download.from_npm", fail)


@pytest.fixture(scope="session")
def template_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("template")


@pytest.fixture
def repo(tmp_path, template_folder):
    """Two npm packages and an Agent Zero plugin, each at 1.0.0 with something unreleased."""
    if not any(template_folder.iterdir()):  # Made here, since it needs a test's own environment.
        Repo.create(template_folder, family())
    shutil.copytree(template_folder, tmp_path, dirs_exist_ok=True)
    repo = Repo(tmp_path / "my repo")
    repo.git("remote", "set-url", "origin", repo.remote.as_uri())
    repo.git("update-index", "--refresh")
    return repo


@pytest.fixture
def bumped(tmp_path):
    """`bumped(files)`: the texts that bumping `a` to 1.1.0 changes, in the family with these files. It runs no git."""

    def bumped(files):
        (tmp_path / ".git").mkdir()
        examples.write(tmp_path, family() | files)

        def open_package(overlay):
            return discover([tmp_path / "packages/a"], overlay).packages[0]

        changes = bump.changes(open_package, "1.1.0", tag(open_package({}), "1.1.0"), "2030-02-03")
        return {change.path: change.after.decode() for change in changes}

    return bumped


@pytest.fixture
def single(tmp_path):
    """`single(**manifest_keys)`: a repository that is one package."""
    return lambda **keys: Repo.create(tmp_path, {**package("one", "v", **keys), ".gitignore": "dist\n"})


@pytest.fixture
def meanwhile(monkeypatch):
    """`meanwhile(action)` runs it between the gates and the first write."""

    def meanwhile(action):
        def act(*_):
            action()
            return []

        monkeypatch.setattr("plugfam.release.advice.warnings", act)

    return meanwhile


@pytest.fixture
def release(repo, monkeypatch):
    """`release(a="minor", b="patch", options=...)` gives the lines that the user is told."""
    monkeypatch.chdir(repo.path)

    def release(options, **wanted):
        lines = []
        requests = [Request(find_package(name), version) for name, version in wanted.items()]
        run.release(requests, options, Output(lines.append, lambda: nullcontext(str)))
        return lines

    return release


@pytest.fixture
def npm_install(tmp_path):
    def install(spec):
        (tmp_path / "user").mkdir(exist_ok=True)
        npm.run("install", "--allow-git=root", "--prefix", tmp_path / "user", spec, cwd=tmp_path / "user")
        return tmp_path / "user/node_modules"

    return install


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, headers, content = self.server.answer(self, body)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "content-length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


class GitHub(ThreadingHTTPServer):
    """The release endpoints of me/family as GitHub documents them, with immutable releases on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.ids = f"http://127.0.0.1:{self.server_port}", count(1)
        self.releases, self.content, self.requests, self.waits = [], {}, [], []
        self.faults, self.states_digests = [], True

    def fail(self, pattern, status, *, headers=None, message="", times=1, done=False):
        """Answers so to the next requests that match. With `done`, each takes effect all the same."""
        self.faults += [(pattern, done, (status, headers or {}, {"message": message}))] * times

    @property
    def writes(self):
        return [line for line in self.requests if not line.startswith("GET")]

    def download(self, name):
        return next(self.content[it["id"]] for it in self.releases[0]["assets"] if it["name"] == name)

    def answer(self, request, body):
        address = urlsplit(request.path)
        line, query = f"{request.command} {address.path}", {k: v[0] for k, v in parse_qs(address.query).items()}
        self.requests.append(line := line.replace("/repos/me/family", ""))
        if request.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        fault = next((it for it in self.faults if re.fullmatch(it[0], line)), None)
        if not fault:
            return self.serve(line, query, body)
        self.faults.remove(fault)
        if fault[1] or (fault[2][0] == 502 and "name" in query):
            self.serve(line, query, body if fault[1] else b"")
        return fault[2]

    def serve(self, line, query, body):
        number = int(found[0]) if (found := re.search(r"\d+", line)) else 0
        release = next((it for it in self.releases if it["id"] == number), None)
        match re.sub(r"\d+", "N", line):
            case "GET /releases":
                page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
                link = f'<{self.url}/repos/me/family/releases?per_page={size}&page={page + 1}>; rel="next"'
                return 200, {"link": link} if page * size < len(self.releases) else {}, self.page(page, size)
            case "POST /releases" if len(json.loads(body)["body"]) <= 125_000:
                return 201, {}, self.create(**json.loads(body))
            case "GET /releases/N":
                return 200, {}, release
            case "PATCH /releases/N":
                release.update(json.loads(body))
                return 200, {}, release
            case "POST /uploads/N" if release["draft"] and all(it["name"] != query["name"] for it in release["assets"]):
                return 201, {}, self.attach(release, query["name"], body)
            case "GET /releases/assets/N":
                return 302, {"location": f"{self.url}/storage/{number}"}, b""
            case "GET /storage/N":
                return 200, {}, self.content[number]
            case "DELETE /releases/assets/N":
                for each in self.releases:
                    each["assets"] = [it for it in each["assets"] if it["id"] != number]
                return 204, {}, b""
        return 422, {}, {"message": "Validation Failed"}

    def page(self, page, size):
        return self.releases[(page - 1) * size : page * size]

    def create(self, **fields):
        number = next(self.ids)
        links = {"upload_url": f"{self.url}/uploads/{number}{{?name,label}}", "html_url": f"{self.url}/page/{number}"}
        self.releases.insert(0, {"id": number, "draft": False, "assets": [], **links, **fields})
        return self.releases[0]

    def attach(self, release, name, data):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}" if self.states_digests else None
        asset = {"id": next(self.ids), "name": name, "state": "uploaded" if data else "starter", "digest": digest}
        release["assets"].append(asset)
        self.content[asset["id"]] = data
        return asset


@contextmanager
def serving():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def github(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setattr("plugfam.release.api.sleep", server.waits.append)
        yield server


@pytest.fixture
def other_server():
    with serving() as server:
        yield server
