import base64
import hashlib
import io
import json
import os
import platform
import socket
import tarfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from plugfam.hosts.opencode import binaries
from plugfam.packagers.npm import command as npm
from plugfam.testing import HostError

VERSION = "2.0.99"
PROGRAM = "opencode.exe" if os.name == "nt" else "opencode"


def tarball(binary):
    manifest = json.dumps({"name": binaries.platform_package(VERSION), "version": VERSION}).encode()
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in {"package/package.json": manifest, f"package/bin/{PROGRAM}": binary}.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """The user's registry, on loopback, with one version of the platform package."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if server.outages[self.path]:
                server.outages[self.path] -= 1
                self.send_error(503)
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.tarball if self.path == "/host.tgz" else json.dumps(packument).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.tarball = [], tarball(b"genuine")
        server.outages = Counter()  # how many more requests for each path fail
        url, name = f"http://127.0.0.1:{server.server_port}", binaries.platform_package(VERSION)
        digest = base64.b64encode(hashlib.sha512(server.tarball).digest()).decode()
        dist = {"tarball": f"{url}/host.tgz", "integrity": f"sha512-{digest}"}
        packument = {"name": name, "versions": {VERSION: {"name": name, "version": VERSION, "dist": dist}}}
        (tmp_path / "npmrc").write_text(f"registry={url}\n@opencode:registry={url}\n")
        monkeypatch.delenv("npm_config_registry", raising=False)
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
        monkeypatch.setenv("PLUGFAM_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_parallel_runs_share_one_download(registry):
    with ThreadPoolExecutor() as pool:
        (binary,) = set(pool.map(binaries.get, [VERSION] * 4))
    assert binary.read_bytes() == b"genuine"
    assert os.access(binary, os.X_OK)
    assert registry.asked.count("/host.tgz") == 1
    registry.asked.clear()
    assert binaries.get(VERSION) == binary
    assert registry.asked == []


def test_an_altered_tarball_is_refused_and_not_kept(registry, tmp_path):
    registry.tarball = tarball(b"altered")
    with pytest.raises(HostError, match="EINTEGRITY"):
        binaries.get(VERSION)
    assert [path for path in (tmp_path / "cache/hosts").iterdir() if path.is_dir()] == []


def test_a_version_that_cannot_be_had_fails_by_name(registry):
    with pytest.raises(HostError, match=r"cannot get OpenCode 2\.0\.98 \(@opencode/cli-"):
        binaries.get("2.0.98")


@pytest.fixture
def closed_port():
    """The address of a port that is ours, and at which nothing listens."""
    with socket.socket() as owned:
        owned.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{owned.getsockname()[1]}"


@pytest.mark.parametrize("version", [VERSION, "1.19.5"], ids=["scoped", "unscoped"])
def test_a_registry_that_cannot_be_reached_is_not_waited_for(registry, closed_port, tmp_path, monkeypatch, version):
    (tmp_path / "npmrc").write_text(f"registry={closed_port}\n")
    commands = []
    run_to_end = npm.run_to_end

    def run_and_record(command, *rest):
        commands.append(command)
        return run_to_end(command, *rest)

    monkeypatch.setattr(npm, "run_to_end", run_and_record)
    with pytest.raises(HostError, match="ECONNREFUSED"):
        binaries.get(version)
    assert "--fetch-retries=0" in commands[-1]


def test_a_download_is_retried_where_its_own_registry_answers(registry, closed_port, tmp_path):
    own = f"http://127.0.0.1:{registry.server_port}"
    (tmp_path / "npmrc").write_text(f"registry={closed_port}\n@opencode:registry={own}\nfetch-retry-mintimeout=10\n")
    tags_path = f"/-/package/{binaries.platform_package(VERSION).replace('/', '%2f')}/dist-tags"
    registry.outages.update({tags_path: 3, "/host.tgz": 2})
    assert binaries.get(VERSION).read_bytes() == b"genuine"
    assert (registry.asked.count(tags_path), registry.asked.count("/host.tgz")) == (3, 3)


@pytest.mark.parametrize("version", ["latest", "^2.2.5", "2.2", "2.2.5/../x"])
def test_only_an_exact_version_is_fetched(version):
    with pytest.raises(HostError, match="not an exact OpenCode version"):
        binaries.get(version)


@pytest.mark.parametrize(
    ("version", "system", "machine", "libc", "package"),
    [
        ("2.2.5", "Darwin", "arm64", "", "@opencode/cli-darwin-arm64"),
        ("2.2.5", "Windows", "AMD64", "", "@opencode/cli-windows-x64"),
        ("2.3.0-rc.1", "Linux", "aarch64", "glibc", "@opencode/cli-linux-arm64"),
        ("1.19.5", "Linux", "aarch64", "", "opencode-linux-arm64-musl"),
    ],
)
def test_platform_package(version, system, machine, libc, package, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))
    assert binaries.platform_package(version) == package
