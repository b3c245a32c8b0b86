"""One package, grown in one direction at a time. Each shape takes a share of its full size, to show how time grows."""

from collections.abc import Callable
from typing import Any

from family import Plugin

Files = dict[str, Any]


def _grown(path: str, size: float, more: Callable[[Plugin], str], start: str = "") -> Files:
    plugin = Plugin(0)
    files = plugin.files()
    return files | {path: plugin.filled(start or files[path], int(size), lambda: more(plugin))}


def one_source_file(share: float) -> Files:
    """The constants come last, so the whole file is parsed."""
    files = _grown("src/host-version.ts", 5e6 * share, Plugin.function, start="// Hosts\n")
    return files | {"src/host-version.ts": files["src/host-version.ts"] + Plugin(0).files()["src/host-version.ts"]}


def codes(share: float) -> Files:
    return Plugin(0, codes=int(5000 * share)).files()


def changelog(share: float) -> Files:
    plugin = Plugin(0)
    versions = ["1.0.0", *(f"0.{minor}.0" for minor in range(int(8000 * share), 0, -1))]
    sections = (
        f"## [{it}] - 2026-11-10\n\n### Fixed\n\n- {plugin.sentence()}\n- {plugin.sentence()}\n\n" for it in versions
    )
    return plugin.files() | {"CHANGELOG.md": "# Changelog\n\n" + "".join(sections)}


def doc_examples(share: float) -> Files:
    plugin = Plugin(0)
    files = plugin.files()
    return files | {
        "docs/scripting.md": files["docs/scripting.md"] + "".join(plugin.call() for _ in range(int(1000 * share)))
    }


def findings(share: float) -> Files:
    """A quarter each of undeclared codes, stale rows, stale sentences and dead links."""
    files, count = Plugin(0).files(), range(int(2500 * share))
    rows = "".join(f"| `GONE_{it}` | Wait. |\n" for it in count)
    prose = "".join(f"\nTested on 2.2.3. See [more](missing{it}.md).\n" for it in count)
    files["src/more.ts"] = "".join(f'fail("NEW_{it}")\n' for it in count)
    return files | {"README.md": f"{files['README.md']}\n## More errors\n\n| Code | Next |\n|-|-|\n{rows}{prose}"}


SHAPES = {
    "one 5 MB source file": one_source_file,
    "5,000 codes": codes,
    "a 2 MB changelog": changelog,
    "1,000 doc examples": doc_examples,
    "10,000 findings": findings,
}
