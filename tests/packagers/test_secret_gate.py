"""The gate alone, on files in memory."""

import base64
import gzip
import io
import os
import zipfile
from types import SimpleNamespace

import pytest

from plugfam.packagers import ArtifactError, credentials, secret_gate
from plugfam.packagers.model import open_package
from plugfam.workspace import git

VALUE = "made/up+4f9a1c77e02b"
TOKEN = "ghp_" + "Aa1" * 12
KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d7a' * 16}\nsize 12\n"


def tree(contents):
    return {path: git.File(git.REGULAR, os.fsencode(data)) for path, data in contents.items()}


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", data * 5)
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def machine(monkeypatch, tmp_path):
    variables = {"ACME_TOKEN": VALUE, "npm_config_userconfig": str(tmp_path / "npmrc")}
    monkeypatch.setattr(os, "environ", variables)


@pytest.fixture
def gate(tmp_path):
    def gate(files, tracked=None, config=""):
        for name in ("a", "b"):
            (tmp_path / "packages" / name).mkdir(parents=True, exist_ok=True)
            (tmp_path / "packages" / name / "package.json").write_text("{}")
        (tmp_path / "plugfam.toml").write_text(config)
        secret_gate.refuse_secrets(open_package(tmp_path / "packages/a"), tree(files), tree(tracked or {}))

    return gate


@pytest.mark.parametrize(
    "files",
    [
        {"a": VALUE},
        {f"x{VALUE}": ""},
        {"a": base64.encodebytes(b"x" * 50 + VALUE.encode())},
        {"a": gzip.compress(VALUE.encode() * 5)},
        {"a": zipped(VALUE)},
    ],
)
def test_a_credential_of_this_machine_is_refused_and_not_shown(gate, files):
    with pytest.raises(ArtifactError, match="the value of ACME_TOKEN") as refusal:
        gate(files, tracked=files)
    assert VALUE not in str(refusal.value)


@pytest.mark.parametrize("text", [TOKEN, KEY])
def test_a_key_or_token_is_refused_only_if_the_build_put_it_there(gate, text):
    gate({"a.js": text, "b.js": "made"}, tracked={"a.js": text})
    for tracked in ({}, {"a.js": "before"}):
        with pytest.raises(ArtifactError, match=r"a\.js, which the build makes, looks like a secret"):
            gate({"a.js": text}, tracked)


@pytest.mark.parametrize(
    ("rule", "keys", "is_allowed"),
    [
        ("secret-file", 'package = "a"', True),
        ("secret-file", 'path = "packages/a/[x]/.env"', True),
        ("secret-file", 'path = "**/.env"', True),
        ("secret-file", 'package = "a"\nsubject = "[x]/.env"', True),
        ("secret-file", 'path = "packages/a/other"', False),
        ("secret-file", 'package = "a"\nsubject = "other"', False),
        ("secret-file", 'package = "b"', False),
        ("broken-link", 'package = "a"', False),
    ],
)
def test_only_an_ignore_for_this_very_file_lets_it_ship(gate, rule, keys, is_allowed):
    files = {"[x]/.env": "A=b"}
    config = f'[[ignore]]\nrule = "package/{rule}"\nreason = "It is a sample."\n{keys}'
    if is_allowed:
        gate(files, files, config)
    else:
        with pytest.raises(ArtifactError, match=r"\.env looks like a secret"):
            gate(files, files, config)


@pytest.mark.parametrize(
    ("name", "value", "is_credential"),
    [
        ("ANY", TOKEN, True),
        ("A_SECRET", VALUE, True),
        ("A_SECRET", "/no/such/4f9a1c77", True),
        ("A_SECRET", "pyproject.toml", True),
        ("A_SECRET", __file__, False),
        ("A_SECRET", "disabled", False),
        ("A_SECRET_NAME", VALUE, False),
        ("ANY", VALUE, False),
    ],
)
def test_which_variables_are_credentials(name, value, is_credential):
    del os.environ["ACME_TOKEN"]
    os.environ[name] = value
    assert (value in credentials.on_this_machine()) == is_credential


@pytest.mark.parametrize(
    ("stored", "made", "message"),
    [
        ("an encrypted text of some length", "x an encrypted text of some length", "the build makes out from in"),
        (POINTER, "4d7a" * 16, "the build makes out from in"),
        (POINTER, POINTER, "comes from Git LFS"),
        (POINTER, "other", None),
        ("short", "short", None),
    ],
)
def test_nothing_is_made_of_what_a_filter_stored(stored, made, message):
    snapshot = SimpleNamespace(files=tree({"in": stored}), filters={"in": "crypt"})
    if message:
        with pytest.raises(ArtifactError, match=message):
            secret_gate.refuse_lfs_or_encrypted(snapshot, tree({"out": made}), {})
    else:
        secret_gate.refuse_lfs_or_encrypted(snapshot, tree({"out": made}), {})
