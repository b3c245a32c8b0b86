"""Input past a stated limit, or in another encoding, gets a located refusal."""

import pytest

from plugfam.files import MAX_BYTES
from plugfam.testing.rules import check
from support import passing

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DOUBLING = "const a0 = ['x']\n" + "".join(f"const a{n} = [a{n - 1}, a{n - 1}]\n" for n in range(1, 40))
CASES = {
    "large": ("README.md", b" " * (MAX_BYTES + 1), "over 32 MiB"),
    "utf-16": ("README.md", "# Acme".encode("utf-16"), "not UTF-8"),
    "latin-1": ("src/other.ts", "// café".encode("latin-1"), "not UTF-8"),
    "json": ("package.json", "[" * 200 + "]" * 200, "100 levels"),
    "deep json": ("package.json", "[" * 1_000_000, "100 levels"),
    "long number": ("package.json", "1" * 5000, "not JSON"),
    "yaml": ("plugin.yaml", "[" * 200 + "]" * 200, "100 levels"),
    "deep yaml": ("plugin.yaml", "[" * 1_000_000, "nest"),
    "aliases": ("plugin.yaml", ALIASES, "aliases"),
    "cycle": ("plugin.yaml", "a: &a [*a]", "aliases"),
    "date": ("plugin.yaml", "a: 2026-13-45", "not YAML"),
    "constant": ("src/hosts.ts", f"const TESTED_HOSTS = {'[' * 5000}{']' * 5000}", "100 levels"),
    "doubling": ("src/hosts.ts", DOUBLING + "const TESTED_HOSTS = a39", "too large"),
    "self": ("src/hosts.ts", "const TESTED_HOSTS = [...TESTED_HOSTS]", "without running it"),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused_by_name(tmp_path, case):
    path, content, said = CASES[case]
    (finding,) = check(tmp_path, passing("hosts") | {path: content}, "hosts").findings
    assert (finding.rule, finding.at.path) == ("hosts/unreadable", path)
    assert said in finding.message
