"""One package, grown in one direction at a time. Each shape takes a share of its full size, to show how time grows."""

import textwrap

import sample_docs
import sample_source
from family import plugin_files
from sample import Files, SamplePlugin, padded


def one_source_file(share: float) -> Files:
    """The constants are indented, so they cannot be parsed alone, and the whole file is."""
    plugin = SamplePlugin(number=0)
    files = plugin_files(plugin)
    filler = padded("// Hosts\n", int(5_000_000 * share), sample_source.function, plugin)
    files["src/host-version.ts"] = filler + textwrap.indent(str(files["src/host-version.ts"]), "  ")
    return files


def codes(share: float) -> Files:
    return plugin_files(SamplePlugin(number=0, code_count=int(5_000 * share)))


def changelog(share: float) -> Files:
    plugin = SamplePlugin(number=0)
    files = plugin_files(plugin)
    sections = ["# Changelog\n\n"]
    for version in sample_docs.versions(older_count=int(8_000 * share)):
        notes = sample_docs.bullets(plugin, count=2)
        sections.append(f"## [{version}] - 2026-11-10\n\n### Fixed\n\n{notes}\n")
    files["CHANGELOG.md"] = "".join(sections)
    return files


def doc_examples(share: float) -> Files:
    plugin = SamplePlugin(number=0)
    files = plugin_files(plugin)
    calls = "".join(sample_docs.example_call(plugin) for _ in range(int(1_000 * share)))
    files["docs/scripting.md"] = str(files["docs/scripting.md"]) + calls
    return files


def findings(share: float) -> Files:
    """A quarter each of undeclared codes, stale rows, stale sentences and dead links."""
    files = plugin_files(SamplePlugin(number=0))
    numbers = range(int(2_500 * share))
    files["src/more.ts"] = "".join(f'fail("NEW_{number}")\n' for number in numbers)
    rows = "".join(f"| `GONE_{number}` | Wait. |\n" for number in numbers)
    prose = "".join(f"\nTested on 2.2.3. See [more](missing{number}.md).\n" for number in numbers)
    files["README.md"] = str(files["README.md"]) + f"\n## More errors\n\n| Code | Next |\n|-|-|\n{rows}{prose}"
    return files


SHAPES = {
    "one 5 MB source file": one_source_file,
    "5,000 codes": codes,
    "a 2 MB changelog": changelog,
    "1,000 doc examples": doc_examples,
    "10,000 findings": findings,
}
