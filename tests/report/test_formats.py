import json
import os
import re
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema_rs
import pyromark
import pytest

from plugfam.cli.options import FORMATS
from plugfam.model import Finding, Location, Outcome, PackageResult, Picture, Report
from plugfam.report import github, html, junit, matrix, sarif
from plugfam.rules import examples
from plugfam.workspace import git
from support import REPOSITORY, changed, passing, plugfam, under

ON_GITHUB = {"GITHUB_ACTIONS": "true"}
README = "packages/my acme/README.md"
MARKUP = '</p><i id="x">a</i> ]]> &amp; ![a](b) **c** | {0}\n\n# d\r\n::notice::e ##[group]f \x00\x1b[1m\ud800\uffff'


def finding(path="README.md", line=3, excerpt="one two", **fields):
    at = Location(path, line, 5, 3, excerpt, 4, "")
    return Finding("codes/undocumented", "error", "acme", at, "Wrong", "Mend it.").copy_with(**fields)


def report(*findings, name="acme", pictures=(), **outcomes):
    outcomes = outcomes or {"codes": Outcome("fail" if findings else "pass", 1)}
    return Report(Path("family"), (PackageResult(name, ".", "opencode", outcomes, pictures),), findings)


def saying(words):
    """A report with `words` wherever a package's text can stand."""
    other = Location(words, 1, 1, 2, words, 0, words)
    found = finding(words, excerpt=words, package=words, message=words, help=words, related=(other,))
    outcomes = {"codes": Outcome("fail", 1), "hosts": Outcome("skip", reason=words)}
    return report(found, name=words, pictures=(Picture(f"{words}.png", b"x"),), **outcomes).copy_with(notes=(words,))


def commands(log):
    """What GitHub's runner would obey, as (name, properties, message)."""
    found, stop = [], None
    for line in re.split(r"\r\n?|\n", log):
        command = re.match(r"\s*::([\w-]+) ?(.*?)::(.*)", line) or re.search(r"##\[([\w-]+) ?(.*?)\](.*)", line)
        if not command:
            continue
        if stop:
            stop = None if command[1] == stop else stop
        elif command[1] == "stop-commands":
            stop = command[3]
        else:
            pairs = (pair.split("=", 1) for pair in command[2].split(",") if pair)
            found.append((command[1], {name: unquote(value) for name, value in pairs}, unquote(command[3])))
    assert not stop, "later commands of the job would go unheard"
    return found


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.elements if name in attributes]

    @property
    def shape(self):
        return [(tag, list(attributes)) for tag, attributes in self.elements]


def run_of(rendered):
    (run,) = json.loads(rendered)["runs"]
    return run


@pytest.fixture
def family(tmp_path):
    """One package with a stale README, one with a missing icon, and one that is right."""
    stale = changed(passing("hosts"), "README.md", "2.2.3, 2.2.4 and 2.2.5", "2.2.3 and 2.2.4")
    bare = {**passing("icons"), "assets/icon-128.png": False}
    for name, files in {"my acme": stale, "bare": bare, "right": passing("hosts")}.items():
        named = re.sub(r'"name": "[^"]+"', f'"name": "{name.split()[-1]}"', files["package.json"], count=1)
        examples.write(tmp_path, under(f"packages/{name}", {**files, "package.json": named}))
    git.run("init", cwd=tmp_path)
    return tmp_path


def check(folder, *args, env=None):
    return plugfam("check", "--select", "icons,hosts/stale-list", *args, cwd=folder, env=env)


@pytest.mark.parametrize("name", FORMATS)
def test_the_exit_status_is_the_same_in_every_format(family, name):
    assert [check(family, "--format", name, "--package", it).returncode for it in ("right", "acme")] == [0, 1]


def test_a_run_with_no_package_is_still_a_report():
    empty = Report(Path(), (), (), notes=("No package has changed.",))
    for render in (github.render, github.summary, html.render, sarif.render):
        assert "No package has changed." in render(empty)
    assert ElementTree.fromstring(junit.render(empty).encode()).get("tests") == "0"


def test_json_has_the_shape_of_its_schema(family):
    validator = jsonschema_rs.validator_for(json.loads((REPOSITORY / "schemas/report.json").read_bytes()))
    document = json.loads(check(family, "--format", "json").stdout)
    validator.validate(document)
    statuses = {it["status"] for package in document["packages"] for it in package["contracts"].values()}
    assert statuses == {"pass", "fail", "skip"}
    document["findings"][-1]["related"][0]["stray"] = 1
    assert not validator.is_valid(document)


def test_an_annotation_escapes_its_properties_and_message():
    found = finding("a,b:\n%2C.json", rule="x/y:z", message="100%0A")
    assert github.render(report(found)).split("\n")[0] == (
        "::error file=a%2Cb%3A%0A%252C.json,line=3,col=5,endColumn=7,title=x/y%3Az::100%250A%0AMend it."
    )


def test_ten_errors_are_annotated_first_and_the_log_and_summary_hold_the_rest():
    found = report(*(finding(message=f"No {n}!", severity="warning" if n < 5 else "error") for n in range(25)))
    log = github.render(found)
    assert [name for name, *_ in commands(log)] == ["error"] * 10 + ["warning"] * 5
    assert "only 15 of the 25 findings" in log
    assert all(f"] No {n}!" in log and f"No {n}!" in github.summary(found) for n in range(25))


@pytest.mark.parametrize("words", [MARKUP, "::notice::a", "  ::notice::a", "a ##[group]b", "a " * 60 + "::notice::b"])
def test_a_package_gives_the_runner_no_command(words):
    assert [name for name, *_ in commands(github.render(saying(words)))] == ["error"]


@pytest.mark.parametrize("args", [(), ("--format", "text"), ("--format", "sarif", "--output", "out/a.sarif")])
def test_a_quoted_line_is_no_command_whatever_the_format(family, args):
    (family / README).write_text("Tested on 2.2.3 and 2.2.4. ##[group]a\n")
    log = check(family, *args, env=ON_GITHUB).stdout
    assert "##[group]a" in log
    assert [name for name, *_ in commands(log)] == ([] if "text" in args else ["error", "error"])


def test_a_refusal_is_no_command(family):
    (family / "plugfam.toml").write_text('"##[group]a" = 1\n')
    done = check(family, env=ON_GITHUB)
    assert (done.returncode, "##[group]a" in done.stderr, commands(done.stderr)) == (2, True, [])


def test_paths_are_from_the_root_wherever_the_run_starts(family):
    folder, paths = family / "packages/right", ("../my acme", "../bare")
    annotations = commands(check(folder, *paths, env=ON_GITHUB).stdout)
    assert [properties["file"] for _, properties, _ in annotations] == ["packages/bare/package.json", README]
    assert "packages/my acme/src/hosts.ts:2:" in annotations[1][2]
    results = run_of(check(folder, *paths, "--format", "sarif").stdout)["results"]
    places = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results]
    assert places == ["packages/bare/package.json", "packages/my%20acme/README.md"]


def test_the_summary_is_added_to_what_the_step_wrote_and_shares_its_limit(family):
    file = family / "summary.md"
    file.write_text("Before\n")
    env = ON_GITHUB | {"GITHUB_STEP_SUMMARY": str(file)}
    check(family, "--format", "json", env=env)
    assert file.read_text() == "Before\n"
    check(family, env=env)
    assert re.match(r"Before\n### ❌ plugfam\n.*<code>acme</code>.*❌1", file.read_text("utf-8"), re.DOTALL)
    file.write_text("a" * (2**20 - 400))
    check(family, env=env)
    assert file.stat().st_size <= 2**20
    assert "leaves out the matrix and 2 findings" in file.read_text("utf-8")


def test_a_long_summary_is_cut_in_bytes_and_says_so():
    summary = github.summary(report(*[finding(message="é" * 300)] * 2000))
    assert 2**20 - 1000 < len(summary.encode()) <= 2**20
    assert f"leaves out {2000 - summary.count('Mend it.')} findings" in summary


@pytest.mark.parametrize(
    "render",
    [html.render, lambda it: pyromark.html(github.summary(it), options=pyromark.Options.ENABLE_TABLES)],
    ids=["html", "summary"],
)
def test_a_package_adds_no_markup_to_a_page(render):
    page = Page(render(saying(MARKUP)).encode().decode())
    assert page.shape == Page(render(saying("plain words"))).shape
    assert MARKUP.partition("\n")[0] in page.text


def test_the_page_stands_alone_and_shows_the_icons_and_both_sides(family):
    page = Page(check(family, "--format", "html").stdout)
    assets = {(family / "packages/bare/assets" / name).read_bytes() for name in ("icon.svg", "icon-256.png")}
    assert {b64decode(source.partition(";base64,")[2]) for source in page.values("src")} == assets
    assert page.values("href") == [f"#{name}" for name in page.values("id")] == ["#finding-1", "#finding-2"]
    assert "Tested on 2.2.3 and 2.2.4" in page.text
    assert "export const TESTED_HOSTS" in page.text


def test_a_page_chosen_by_its_suffix_shows_the_icons_too(family, tmp_path):
    plugfam("check", "--select", "icons", "--output", tmp_path / "report.html", cwd=family)
    assert "data:image/png;base64," in (tmp_path / "report.html").read_text("utf-8")


def test_a_huge_icon_is_named_and_left_out_of_the_page():
    page = Page(html.render(report(pictures=(Picture("a.png", b"a" * (html.MAX_ICON + 1)),))))
    assert (page.values("src"), "Too large to show" in page.text) == ([], True)


def test_sarif_is_one_run_for_21_packages():
    packages = tuple(PackageResult(str(n), str(n), "other", {}) for n in range(21))
    run = run_of(sarif.render(Report(Path(), packages, tuple(finding(package=it.name) for it in packages))))
    assert len(run["results"]) == 21
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["codes/undocumented"]
    assert "`codes` contract" in run["tool"]["driver"]["rules"][0]["fullDescription"]["text"]


def test_sarif_links_the_other_side_and_keeps_text_as_text():
    other = Location("src/é #1.ts", 9, 2, 4, " code", 1, "declared here")
    (result,) = run_of(sarif.render(report(finding(message="[a](1) {0} \\", related=(other,)))))["results"]
    assert result["message"]["text"] == "\\[a\\](1) {{0}} \\\\.\n[declared here](1)\nMend it."
    (related,) = result["relatedLocations"]
    assert (related["id"], related["physicalLocation"]["artifactLocation"]["uri"]) == (1, "src/%C3%A9%20%231.ts")
    assert related["physicalLocation"]["region"] == {"startLine": 9, "startColumn": 2, "endColumn": 6}


def test_a_fingerprint_survives_a_move_and_tells_findings_apart():
    def prints(*findings):
        results = run_of(sarif.render(report(*findings)))["results"]
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]

    before = prints(finding(subject="A"), finding(subject="B"), finding(subject="B"), finding("b.md", subject="A"))
    assert len(set(before)) == 4
    assert prints(finding(subject="B", line=40, message="Reworded")) == [before[1]]


@pytest.mark.parametrize(("count", "size"), [(6_000, 1), (200, 100_000)])
def test_a_huge_sarif_keeps_the_errors_within_the_limits_and_says_so(count, size):
    rendered = sarif.render(report(*[finding(severity="warning", message="a" * size)] * count, finding()))
    run = run_of(rendered)
    assert len(rendered.encode()) < 10_000_000
    assert len(run["results"]) <= 5_000
    assert run["results"][0]["level"] == "error"
    (notice,) = run["invocations"][0]["toolExecutionNotifications"]
    assert f"leave out {count + 1 - len(run['results']):,} findings" in notice["message"]["text"]


def test_sarif_meets_the_oasis_schema(family):
    validator = jsonschema_rs.validator_for(
        json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()), validate_formats=True
    )
    real = check(family, "--format", "sarif").stdout
    for rendered in (real, sarif.render(report()), sarif.render(saying(MARKUP))):
        validator.validate(json.loads(rendered))
    assert not validator.is_valid(json.loads(real.replace('"columnKind"', '"stray"')))


# The schema is not ours to ship. SARIF_SCHEMA=path/to/sarif-schema-2.1.0.json selects this test.
test_sarif_meets_the_oasis_schema.__test__ = "SARIF_SCHEMA" in os.environ


def test_junit_has_a_case_for_each_contract_and_loses_no_finding():
    findings = [finding(), finding(), finding(rule="hosts/odd", severity="warning"), finding(rule="facts/crashed")]
    findings += [finding(rule="config/unused-ignore", package=name) for name in ("acme", "unchecked")]
    failed, skipped = Outcome("fail", 1), Outcome("skip", reason="no icon")
    outcomes = {"codes": failed, "hosts": Outcome("pass", 1), "icons": skipped, "facts": failed, "jelly": failed}
    root = ElementTree.fromstring(junit.render(report(*findings, **outcomes)).encode())
    assert [(it.get("classname"), it.get("name"), *(child.tag for child in it)) for it in root.iter("testcase")] == [
        ("acme", "codes", "failure"),
        ("acme", "hosts", "system-out"),
        ("acme", "icons", "skipped"),
        ("acme", "facts", "error"),
        ("acme", "jelly", "failure"),
        ("acme", "config", "failure"),
        ("unchecked", "config", "failure"),
    ]
    assert root.attrib == {"name": "plugfam", "tests": "7", "failures": "4", "errors": "1", "skipped": "1"}
    assert root.find(".//failure").get("message") == "Wrong (and 1 more error)"
    assert root.find(".//failure").text.count("README.md:3:5") == 2


def test_a_package_adds_no_markup_to_junit():
    root = ElementTree.fromstring(junit.render(saying(MARKUP)).encode())
    assert [it.tag for it in root.iter()] == ["testsuites", "testsuite", "testcase", "failure", "testcase", "skipped"]
    assert root.find(".//failure").get("message").startswith(MARKUP.partition("\n")[0])


def test_a_name_in_wide_characters_is_cut_to_fit_the_terminal():
    package = PackageResult("検" * 40, ".", "other", {"icons": Outcome("pass", 1)})
    _header, row = matrix.render(Report(Path(), (package,), ()), columns=60)
    assert row.startswith("…" + "検" * 24 + " ")
