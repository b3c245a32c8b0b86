"""Outside hosts/ and packagers/, no code branches on a kind, a manifest's or lock file's name, or a generation."""

import ast

import pytest

from plugfam import hosts
from support import REPOSITORY

LOCK_FILES = {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "yarn.lock"}
KINDS = {host.kind for host in hosts.installed()}
PARTICULAR_TEXTS = KINDS | set(hosts.manifest_names()) | LOCK_FILES
PARTICULAR_CONSTANTS = {"DEFAULT_MANIFEST", "DENO_MANIFESTS"}
# It describes the findings that an earlier release gave for certain hosts, so that stored ignores still fit them.
HISTORY = "src/plugfam/workspace/moved_rules.py"


def names_in(node):
    return {getattr(part, "id", None) or getattr(part, "attr", None) for part in ast.walk(node)}


def values_in(node):
    return {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}


def is_branch(node):
    is_file_test = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("has", "is_file", "endswith")
    if not is_file_test and not isinstance(node, ast.Compare | ast.MatchValue):
        return False
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In) and isinstance(node.left, ast.Constant):
        return node.left.value in PARTICULAR_TEXTS - KINDS  # `"opencode" in sentence` only looks for a word
    is_on_generation = "generation" in names_in(node) and values_in(node) & {1, 2}
    return bool(is_on_generation or values_in(node) & PARTICULAR_TEXTS or names_in(node) & PARTICULAR_CONSTANTS)


def branches(source):
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if is_branch(node)]


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ('package.kind != "opencode"', 1),
        ('host.kind in ("codex", "gemini")', 1),
        ("package.manifest_path == hosts.DEFAULT_MANIFEST", 1),
        ('package.has("yarn.lock")', 1),
        ("generation == 1", 1),
        ("listing.kind == host.kind", 0),
        ('Contract("icons", kinds=["opencode"])', 0),
    ],
)
def test_what_counts_as_a_branch(source, count):
    assert len(branches(source)) == count


def test_only_hosts_and_packagers_branch_on_what_is_particular_to_one():
    found = []
    for path in [*REPOSITORY.glob("src/plugfam/**/*.py"), *REPOSITORY.glob("contracts/plugfam_contracts/**/*.py")]:
        name = path.relative_to(REPOSITORY).as_posix()
        if not name.startswith(("src/plugfam/hosts/", "src/plugfam/packagers/", HISTORY)):
            found += [f"{name}: {branch}" for branch in branches(path.read_bytes())]
    assert not found, "\n".join(["Ask a `Host` or a `Packager` instead:", *found])
